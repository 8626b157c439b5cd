"""The queries in sql/."""

import re
from functools import cache

from crossduck.warehouse.views.awards import award_fragments
from crossduck.warehouse.views.readable import readable_fragments
from crossduck.warehouse.views.search import search_fragments
from crossduck.warehouse.views.statement_words import statement_fragments


@cache
def view_query(name: str) -> str:
    """The SQL file, with each {{ name }} replaced by the expression that Python builds."""
    from importlib.resources import files

    text = files(__package__).joinpath(f"sql/{name}.sql").read_text(encoding="utf-8")
    return re.sub(r"\{\{ (\w+) \}\}", lambda found: _fragments()[found[1]], text)


@cache
def _fragments() -> dict[str, str]:
    return award_fragments() | search_fragments() | readable_fragments() | statement_fragments()
