import subprocess
import sys
from pathlib import Path

from crossduck.outputs.dictionary import data_dictionary
from tests.support.common import query

DICTIONARY = Path(__file__).parents[2] / "docs" / "data-dictionary.md"


def test_the_dictionary_in_docs_is_current():
    printed = subprocess.check_output([sys.executable, "-m", "crossduck.outputs.dictionary"])
    assert DICTIONARY.read_text(encoding="utf-8") == printed.decode(), "Stale: run make docs"


def test_every_column_in_the_database_is_in_the_dictionary_with_its_type(examples_home):
    sections = {part.partition("\n")[0]: part for part in data_dictionary().split("\n### ")}
    columns = query(
        examples_home,
        """SELECT replace(schema_name || '.', 'main.', '') || table_name, column_name, data_type
        FROM duckdb_columns() WHERE database_name = current_database() AND NOT internal""",
    )
    assert len(columns) > 300
    for table, column, kind in columns:
        assert f"| `{column}` | `{kind}` |" in sections[table]


def test_sources_and_redundant_paths_are_listed():
    text = data_dictionary()
    assert "Key: `doi`, `position`. Each row belongs to a row of `works`." in text
    assert "Rows come from `reference[]`." in text
    assert "| `is-referenced-by-count`, `cited-count` |" in text
    assert "| `score` | Relevance" in text
