"""What a load, removal or undo tells its caller."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LoadResult:
    load_id: int
    # By the names of the columns of ops.loads, such as records_read and works_new.
    counts: dict[str, int]
