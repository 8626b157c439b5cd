"""The files that other programs read: VOSviewer's JSON, and GraphML."""

import html
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
import networkx as nx

from crossduck.core.errors import CrossduckError
from crossduck.core.messages import counted
from crossduck.outputs.network.network import Network
from crossduck.outputs.network.nodes import Node

_FEWEST_ITEMS = 3
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def write_vosviewer(network: Network, path: Path) -> None:
    if len(network.nodes) < _FEWEST_ITEMS:
        raise CrossduckError(
            f"The network has {counted(len(network.nodes), 'node')}, and VOSviewer needs "
            f"{_FEWEST_ITEMS}. Choose more works or a higher --top, or write .graphml or .html."
        )
    weight = "Documents" if network.kind.weight == "works" else "Citations"
    items = [_item(node, weight) for node in network.nodes]
    for item, position in zip(items, network.positions, strict=False):
        item |= position._asdict()
    links = [
        {"source_id": source, "target_id": target, "strength": strength}
        for source, target, strength in network.links_by_id()
    ]
    path.write_bytes(msgspec.json.encode({"network": {"items": items, "links": links}}))


def _item(node: Node, weight: str) -> dict[str, Any]:
    item = {
        "id": node.id,
        "label": node.label,
        "url": node.url,
        "description": node.title and html.escape(node.title),
        "weights": {weight: node.weight or 0},
        "scores": {"Year": node.year} if node.year else None,
    }
    return {key: value for key, value in item.items() if value is not None}


def write_graphml(network: Network, path: Path) -> None:
    graph: nx.Graph[str] = nx.DiGraph() if network.kind.is_directed else nx.Graph()
    ids = {node.id: _NOT_IN_XML.sub("\ufffd", node.id) for node in network.nodes}
    for number, node in enumerate(network.nodes):
        values = asdict(node) | (network.positions[number]._asdict() if network.positions else {})
        known = {
            key: _NOT_IN_XML.sub(" ", value) if isinstance(value, str) else value
            for key, value in values.items()
            if value is not None and key != "id"
        }
        graph.add_node(ids[node.id], **known)
    graph.add_weighted_edges_from((ids[a], ids[b], n) for a, b, n in network.links_by_id())
    nx.write_graphml(graph, path)
