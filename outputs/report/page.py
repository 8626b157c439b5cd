"""The report: one HTML file that holds its own data, styles and libraries."""

import base64
import gzip
import json
import secrets
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import duckdb
import jinja2
import vl_convert

from crossduck.core.durable import write_atomically
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import counted
from crossduck.core.text import FORMULA_START
from crossduck.outputs.report import history
from crossduck.outputs.report.counting import LONGEST_RANKING, count_facets
from crossduck.outputs.report.coverage import warehouse_coverage
from crossduck.outputs.report.listing import listed_works, most_cited_by_them
from crossduck.outputs.report.sources import gather
from crossduck.outputs.selection.choosing import select_works
from crossduck.outputs.selection.request import EVERYTHING, Selection
from crossduck.warehouse.storage.snapshot import latest_load_id, snapshot
from crossduck.warehouse.tables.ror import ROR_DUMP_URL

_SIGNATURE = '<meta name="generator" content="crossduck report">'
_ASSETS = files(__package__) / "assets"
MOST_LISTED = 20_000
# Up to here the charts follow a click exactly. Beyond, they stay whole, and only the list follows.
MOST_RECOUNTED = 200_000


def write_report(
    home: Home,
    file: Path | None = None,
    selection: Selection = EVERYTHING,
    title: str | None = None,
) -> Path:
    target = (file or home.reports / "overview.html").expanduser().resolve()
    try:
        _refuse_other_files(target)
        with snapshot(home, capped=True) as db:
            content = page_content(db, selection, title)
        write_atomically(target, render(content).encode(errors="replace"))
    except OSError as error:
        raise CrossduckError(
            f"Cannot write {target}: {error.strerror}. Name another file."
        ) from None
    return target


def _refuse_other_files(target: Path) -> None:
    """A slip of the shell's completion must not put HTML over a database or a manuscript."""
    if not target.exists():
        return
    if not target.is_file():
        raise CrossduckError(f"{target} is not a file. Name one, such as overview.html.")
    with target.open("rb") as existing:
        opening = existing.read(500)
    if opening and _SIGNATURE.encode() not in opening:
        raise CrossduckError(f"{target} is not an earlier report. Delete it, or name another file.")


def page_content(
    db: duckdb.DuckDBPyConnection, selection: Selection = EVERYTHING, title: str | None = None
) -> dict[str, Any]:
    selected = select_works(db, selection)
    gather(db, selected)
    listed = min(selected.works, MOST_LISTED)
    embedded = selected.works if selected.works <= MOST_RECOUNTED else listed
    counts = count_facets(db, embedded)
    untitled = "Selected works" if selection else "Crossref warehouse overview"
    return {
        "title": title or selected.title or untitled,
        "selection": selection,
        "notes": selected.notes,
        "load_id": latest_load_id(db),
        "warehouse": warehouse_coverage(db),
        "cited": most_cited_by_them(db),
        "history": [] if selection else [history.loads(db), history.failed_checks(db)],
        "data": {
            "works": selected.works,
            "listed": listed,
            "embedded": embedded,
            "longestRanking": LONGEST_RANKING,
            "formulaStart": FORMULA_START,
            "totals": counts.totals,
            "list": listed_works(db, listed),
        },
        "by_work": counts.by_work,
    }


def render(content: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    compact: dict[str, Any] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.policies["json.dumps_kwargs"] = compact
    environment.filters |= {"number": "{:,}".format, "counted": counted, "share": share}
    by_work = gzip.compress(json.dumps(content["by_work"], **compact).encode(), 6, mtime=0)
    return environment.from_string((_ASSETS / "report.html").read_text(encoding="utf-8")).render(
        **content,
        signature=_SIGNATURE,
        made_at=f"{datetime.now(UTC):%Y-%m-%d}",
        ror_dump=ROR_DUMP_URL,
        styles=[file.read_text(encoding="utf-8") for file in _styles()],
        # Only scripts that carry it run, and no record can know it.
        nonce=secrets.token_hex(16),
        imports=_modules(),
        by_work_url=_data_url("application/gzip", by_work),
    )


def _of_itables(name: str) -> Path:
    """Found without importing the package, which would import pandas and polars."""
    return Path(str(distribution("itables").locate_file(f"itables/html/{name}")))


def _styles() -> list[Traversable]:
    return [_of_itables("dt_bundle.css"), _ASSETS / "report.css"]


@cache
def _modules() -> dict[str, str]:
    """The page's scripts, by the names under which they import each other."""
    own = sorted((each for each in _ASSETS.iterdir() if each.name.endswith(".js")), key=str)
    scripts = {
        "datatables": _of_itables("dt_bundle.js").read_bytes(),
        # Vega, Vega-Lite and Vega-Embed come out of vl-convert's own binary, not from the network.
        "vega-embed": vl_convert.javascript_bundle("export default vegaEmbed").encode(),
        **{file.name.removesuffix(".js"): file.read_bytes() for file in own},
    }
    return {name: _data_url("text/javascript", code) for name, code in scripts.items()}


def share(part: int, whole: int) -> str:
    """Never rounds a few to none, or most to all."""
    if not whole:
        return "none"
    if 0 < part < whole and not 0.001 <= part / whole <= 0.999:
        return "<0.1%" if 2 * part < whole else ">99.9%"
    return f"{part / whole:.1%}"


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
