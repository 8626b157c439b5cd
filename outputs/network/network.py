"""A network as the writers get it."""

from collections.abc import Iterator
from dataclasses import dataclass

from crossduck.outputs.network.counting import Links
from crossduck.outputs.network.kinds import Kind
from crossduck.outputs.network.layout import Position
from crossduck.outputs.network.nodes import Node


@dataclass(frozen=True)
class Network:
    kind: Kind
    title: str
    # The selected works, and the last load that they reflect.
    works: int
    load_id: int
    nodes: list[Node]
    links: Links
    # One for each node, or none in a network too large to lay out.
    positions: list[Position]

    def links_by_id(self) -> Iterator[tuple[str, str, int]]:
        for source, target, strength in zip(*(each.tolist() for each in self.links), strict=True):
            yield self.nodes[source].id, self.nodes[target].id, strength
