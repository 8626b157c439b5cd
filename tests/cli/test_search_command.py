import json

import pytest

from crossduck.outputs.answers.best_matches import best_matches_query
from tests.support.analytics import on, rows, update, warehouse_of
from tests.support.common import run_cli, work


@pytest.mark.slow
def test_the_best_come_with_year_journal_and_retraction_status():
    journal = {"container_title": ["Tides"], "published": on(2019)}
    db = warehouse_of(
        work("10.5555/a", title=["Reef fish and gulls"], **journal),
        work("10.5555/b", title=["Reef"], updated_by=update("10.5555/n", "retraction"), **journal),
        work("10.5555/c", title=["A reef in a far longer title"]),
    )
    assert [(doi, *rest) for doi, _, *rest in rows(db, best_matches_query("reef's", 2))] == [
        ("10.5555/b", 2019, "Reef", "Tides", "retracted"),
        ("10.5555/a", 2019, "Reef fish and gulls", "Tides", None),
    ]


def test_the_command_takes_several_words_and_refuses_none(examples_home):
    done = run_cli(examples_home, "search", "CLOUD", "learning", "--limit", "1", "--format", "json")
    assert [list(row) for row in json.loads(done.stdout)] == [
        ["doi", "score", "year", "title", "journal", "status"]
    ]
    done = run_cli(examples_home, "search", "?!")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no word to search for" in done.stderr
