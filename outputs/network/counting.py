"""Ranks the nodes and counts their links. Pairs are made only among the nodes that are kept."""

from typing import NamedTuple

import duckdb
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crossduck.core.errors import CrossduckError
from crossduck.outputs.network.kinds import Kind

MOST_LINKS = 1_000_000
# So many nodes' links are counted at once, so that too many are refused before they are made.
_BLOCK = 200


class Links(NamedTuple):
    """Parallel arrays. Nodes are numbered from 0, by rank."""

    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    strengths: NDArray[np.int64]


def rank_nodes(db: duckdb.DuckDBPyConnection, kind: Kind, top: int) -> None:
    """Makes network_nodes (number, id, weight), and network_rows, which holds the kind's rows."""
    # References are quick to read again and too many to keep. The other views are the reverse.
    keeping = "VIEW" if kind.nodes == "works" and not kind.is_directed else "TABLE"
    db.execute(f"CREATE TEMP {keeping} network_rows AS {kind.rows}")
    db.execute(f"""
        CREATE TEMP TABLE network_nodes AS
        WITH rows AS NOT MATERIALIZED (FROM network_rows)
        SELECT row_number() OVER () - 1 AS number, * FROM ({kind.ranking} LIMIT {top})""")


def count_links(db: duckdb.DuckDBPyConnection, kind: Kind) -> Links:
    if kind.is_directed:
        pairs = db.sql("""
            SELECT DISTINCT a.number AS source, b.number AS target FROM network_rows AS r
            JOIN network_nodes AS a ON a.id = r.id JOIN network_nodes AS b ON b.id = r.shared
            ORDER BY ALL""")
        sources, targets = map(np.asarray, pairs.limit(MOST_LINKS + 1).fetchnumpy().values())
        _refuse_too_many(len(sources))
        return Links(sources, targets, np.ones_like(sources))
    members = db.sql("""
        SELECT CAST(number AS INTEGER), CAST(dense_rank() OVER (ORDER BY shared) AS INTEGER)
        FROM (SELECT DISTINCT number, shared FROM network_rows JOIN network_nodes USING (id))""")
    nodes, shared = map(np.asarray, members.fetchnumpy().values())
    return _overlaps(sparse.csr_array((np.ones_like(nodes), (nodes, shared))))


def _overlaps(members: sparse.csr_array) -> Links:
    by_shared = members.T.tocsr()
    blocks, total = [], 0
    for first in range(0, members.shape[0], _BLOCK):
        block = sparse.triu(members[first : first + _BLOCK] @ by_shared, k=first + 1, format="csr")
        blocks.append(block.sorted_indices())
        _refuse_too_many(total := total + block.nnz)
    found = sparse.vstack(blocks).tocoo()
    return Links(*(each.astype(np.int64) for each in (found.row, found.col, found.data)))


def _refuse_too_many(links: int) -> None:
    if links > MOST_LINKS:
        raise CrossduckError(f"The network has over {MOST_LINKS:,} links. Give a lower --top.")
