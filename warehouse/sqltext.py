"""Quoting for the places where DuckDB takes no parameter."""

from os import PathLike


def literal(value: str | PathLike[str]) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def exact_path(path: PathLike[str]) -> str:
    """A path for read_parquet and its kin, which would take `*`, `?` and `[` as a pattern."""
    return "".join(f"[{letter}]" if letter in "*?[" else letter for letter in str(path))
