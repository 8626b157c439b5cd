"""The queries in sql/."""

import re
from functools import cache

from crossduck.warehouse.views.awards import award_fragments
from crossduck.warehouse.views.readable import readable_fragments
from crossduck.warehouse.views.search import search_fragments


@cache
def view_query(name: str) -> str:
    """The SQL file, with each {{ name }} replaced by the expression that Python builds."""
    from importlib.resources import files

    text = files(__package__).joinpath(f"sql/{name}.sql").read_text(encoding="utf-8")
    fragments = (
        award_fragments() | search_fragments() | readable_fragments() if "{{" in text else {}
    )
    return re.sub(r"\{\{ (\w+) \}\}", lambda found: fragments[found[1]], text)
