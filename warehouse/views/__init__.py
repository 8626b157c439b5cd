"""The analysts' views: one .sql file each."""

from crossduck.warehouse.tables import Table

# In order of creation. A view is described like a table; its parent is "works" when its first
# key column is the DOI of the work that the row belongs to.
VIEWS: tuple[Table, ...] = ()


def view_query(name: str) -> str:
    from importlib.resources import files

    return files(__name__).joinpath(f"{name}.sql").read_text(encoding="utf-8")
