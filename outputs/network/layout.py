"""Clusters and positions, from NetworkX. The same network always gives the same map."""

import math
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crossduck.outputs.network.counting import Links

# A layout's time grows with the square of this.
MOST_LAID_OUT = 2000
_SEED = 1
# With all links, a dense network draws as one ball.
_LINKS_PER_NODE = 12
# Links within a cluster pull so much harder, or clusters would lie across each other.
_PULL_OF_A_CLUSTER = 2.5
_LEAST_DISTANCE = 0.6
# VOSviewer reads no more.
_MOST_CLUSTERS = 1000
Points = NDArray[np.float64]


class Position(NamedTuple):
    x: float
    y: float
    # From 1, the largest first.
    cluster: int


def lay_out(size: int, links: Links) -> list[Position]:
    graph = _closest_links(size, links)
    groups = nx.community.louvain_communities(graph, seed=_SEED)
    groups.sort(key=lambda group: (-len(group), min(group)))
    clusters = {node: min(n, _MOST_CLUSTERS) for n, group in enumerate(groups, 1) for node in group}
    for one, other, link in graph.edges(data=True):
        link["weight"] *= _PULL_OF_A_CLUSTER if clusters[one] == clusters[other] else 1
    parts = sorted(map(sorted, nx.connected_components(graph)), key=lambda part: (-len(part), part))
    points = np.zeros((size, 2))
    for part, placed in zip(
        parts, _in_columns([_spread(graph, part) for part in parts]), strict=True
    ):
        points[part] = placed
    return [Position(x, y, clusters[n]) for n, (x, y) in enumerate(points.round(3).tolist())]


def _closest_links(size: int, links: Links) -> "nx.Graph[int]":
    """Each node's closest links, by their strength relative to all that the two nodes have."""
    ends = np.concatenate([links.sources, links.targets])
    totals = np.bincount(ends, np.tile(links.strengths, 2), size)
    closeness = links.strengths / np.sqrt(totals[links.sources] * totals[links.targets])
    order = np.lexsort((-np.tile(closeness, 2), ends))
    ranks = np.arange(len(order)) - np.searchsorted(ends[order], ends[order])
    kept = np.unique(order[ranks < _LINKS_PER_NODE] % max(len(closeness), 1))
    graph: nx.Graph[int] = nx.empty_graph(size)
    columns = (links.sources, links.targets, closeness)
    graph.add_weighted_edges_from(zip(*(each[kept].tolist() for each in columns), strict=True))
    return graph


def _spread(graph: "nx.Graph[int]", part: list[int]) -> Points:
    """A connected part, lying on its long side, with about a unit of area for each node."""
    if len(part) <= 2:
        return np.array([[0.0, 0.0], [1.0, 0.0]])[: len(part)]
    found = nx.forceatlas2_layout(
        graph.subgraph(part).copy(),
        max_iter=200,
        scaling_ratio=0.2,
        gravity=0.05,
        node_mass=dict.fromkeys(part, 1.0),
        weight="weight",
        seed=_SEED,
    )
    points = np.array([found[node] for node in part], np.float64)
    points -= points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False).Vh.T
    points *= np.where(points[0] < 0, -1, 1)
    # A few weakly linked nodes fly far out, and would leave the others a corner of the page.
    distances = np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
    points *= np.minimum(1, 1.8 * np.median(distances) / distances) ** 0.7
    return _apart(points * math.sqrt(len(part) / 6 / np.square(points).sum(axis=1).mean()))


def _apart(points: Points) -> Points:
    """Nudges nodes that would hide each other."""
    for _ in range(50):
        one, other = KDTree(points).query_pairs(_LEAST_DISTANCE, output_type="ndarray").T
        gaps = points[one] - points[other] + 1e-6
        pushes = gaps * (_LEAST_DISTANCE / np.linalg.norm(gaps, axis=1, keepdims=True) - 1) / 3
        np.add.at(points, one, pushes)
        np.subtract.at(points, other, pushes)
    return points


def _in_columns(parts: list[Points]) -> list[Points]:
    """The largest part on the left, and the others in columns beside it."""
    boxes = [np.ptp(part, axis=0) + 1 for part in parts]
    height = max(boxes[0][1], math.sqrt(sum(box.prod() for box in boxes) / 2))
    placed, x, y, width = [], 0.0, 0.0, 0.0
    for part, box in zip(parts, boxes, strict=True):
        if y and y + box[1] > height:
            x, y, width = x + width, 0.0, 0.0
        placed.append(part - (part[:, 0].min(), part[:, 1].max()) + (x, -y))
        y, width = y + box[1], max(width, box[0])
    return placed
