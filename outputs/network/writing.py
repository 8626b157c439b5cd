"""From a selection to a network's file."""

from collections.abc import Callable
from pathlib import Path

import duckdb

from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.results import NetworkResult
from crossduck.outputs.network.counting import count_links, rank_nodes
from crossduck.outputs.network.exchange import write_graphml, write_vosviewer
from crossduck.outputs.network.kinds import Kind, kind_named
from crossduck.outputs.network.layout import MOST_LAID_OUT, lay_out
from crossduck.outputs.network.network import Network
from crossduck.outputs.network.nodes import describe_nodes
from crossduck.outputs.network.page import write_page
from crossduck.outputs.replacing import replacing_file
from crossduck.outputs.selection.choosing import select_works
from crossduck.outputs.selection.request import Selection
from crossduck.warehouse.storage.snapshot import latest_load_id, snapshot

_WRITERS: dict[str, Callable[[Network, Path], None]] = {
    ".json": write_vosviewer,
    ".graphml": write_graphml,
    ".html": write_page,
}


def write_network(
    home: Home, file: Path, kind_name: str, top: int, selection: Selection
) -> NetworkResult:
    kind, target = kind_named(kind_name), file.expanduser().absolute()
    if not (write := _WRITERS.get(target.suffix.lower())):
        raise UsageError(f"End {file} in .html for a map, .json for VOSviewer, or .graphml.")
    if not isinstance(top, int) or not 1 <= top < 2**31:
        raise UsageError(f"--top is a number of nodes, from 1; not {top!r}.")
    try:
        with replacing_file(home, target) as draft:
            with snapshot(home, capped=True, spill=draft.parent.with_name("spill")) as db:
                network = build_network(db, kind, top, selection)
            write(network, draft)
    except OSError as error:
        raise CrossduckError(
            f"Cannot write {target}: {error.strerror}. Name another file."
        ) from None
    if not len(network.links.strengths):
        log.warning("No two of the nodes are linked. Choose more works, or a higher --top.")
    return NetworkResult(target, len(network.nodes), len(network.links.strengths))


def build_network(
    db: duckdb.DuckDBPyConnection, kind: Kind, top: int, selection: Selection
) -> Network:
    selected = select_works(db, selection)
    rank_nodes(db, kind, top)
    if not (nodes := describe_nodes(db, kind)):
        raise CrossduckError(kind.when_empty)
    links = count_links(db, kind)
    return Network(
        kind,
        ": ".join(filter(None, (kind.title, selected.title))),
        selected.works,
        latest_load_id(db),
        nodes,
        links,
        lay_out(len(nodes), links) if len(nodes) <= MOST_LAID_OUT else [],
    )
