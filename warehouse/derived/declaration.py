"""How a derived table is declared."""

from collections.abc import Callable
from dataclasses import dataclass

from crossduck.warehouse.tables import Table


@dataclass(frozen=True)
class Derived:
    table: Table
    # What it is made from. A change to works is passed on work by work; after a change to any
    # other table here, which needs a load_id column, it is emptied and made again.
    sources: tuple[Table, ...]
    # refresh(db, works) makes the table right for the works in the relation `works` (column doi),
    # which are new, changed or gone, and drops the rows that no work calls for any more.
    refresh: Callable[..., None]
    # Whether refresh takes a third argument: a function of transforms/, which the warehouse
    # cannot import. flows/derived.py names it.
    needs_transform: bool = False
