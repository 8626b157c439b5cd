"""The overview: one HTML file that holds its own data, styles and charting library."""

import base64
import hashlib
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import duckdb
import jinja2
import vl_convert

from crossduck.core.durable import write_atomically
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.outputs.report import load_panels, quality_panels, who_panels, work_panels
from crossduck.outputs.report.panel import Panel
from crossduck.outputs.report.selection import narrow
from crossduck.outputs.selection.request import EVERYTHING, Selection
from crossduck.warehouse.queries import count
from crossduck.warehouse.storage.snapshot import latest_load_id, snapshot

_SIGNATURE = '<meta name="generator" content="crossduck report">'


def write_report(home: Home, file: Path | None = None, selection: Selection = EVERYTHING) -> Path:
    target = (file or home.reports / "overview.html").expanduser().resolve()
    try:
        _refuse_other_files(target)
        write_atomically(target, _page(home, selection).encode())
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


def summarise(db: duckdb.DuckDBPyConnection, selection: Selection = EVERYTHING) -> None:
    """Make the temporary tables that the panels read."""
    narrow(db, selection)
    work_panels.summarise(db)
    who_panels.summarise(db)


def _sections(db: duckdb.DuckDBPyConnection) -> dict[str, list[Panel]]:
    return {
        "Works": [
            work_panels.works_by_year(db),
            work_panels.top_journals(db),
            who_panels.top_funders(db),
            who_panels.top_institutions(db),
            who_panels.top_countries(db),
            work_panels.most_cited(db),
            work_panels.most_cited_here(db),
        ],
        "Licences": [who_panels.open_licences(db)],
        "Review times": quality_panels.review_times(db),
        "Metadata coverage": quality_panels.coverage(db),
        "Retractions": [
            quality_panels.notices(db),
            quality_panels.citing_retracted(db),
            *quality_panels.latest_retractions(db),
        ],
        "Loads and checks of the whole warehouse": [
            load_panels.load_history(db),
            load_panels.check_history(db),
        ],
    }


def _page(home: Home, selection: Selection) -> str:
    with snapshot(home, capped=True) as db:
        summarise(db, selection)
        content = {
            "where": selection.where,
            "all_works": count(db, "SELECT count(*) FROM works"),
            "load_id": latest_load_id(db),
            "figures": work_panels.headline_figures(db),
            "sections": _sections(db),
        }
    assets = files(__package__)
    # Vega, Vega-Lite and Vega-Embed come out of vl-convert's own binary, not from the network.
    script = vl_convert.javascript_bundle(assets.joinpath("report.js").read_text(encoding="utf-8"))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(
        assets.joinpath("report.html").read_text(encoding="utf-8")
    ).render(
        **content,
        signature=_SIGNATURE,
        made_at=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        style=assets.joinpath("report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
