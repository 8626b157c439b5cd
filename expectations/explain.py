"""The gate's results in words: for the terminal, the Prefect artifact and the HTML page."""

import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from crossduck.core.durable import write_atomically
from crossduck.core.home import Home
from crossduck.expectations.checks import BUILT_IN
from crossduck.expectations.results import blocking, is_acceptable, outcome, worst_first
from crossduck.warehouse.history.check_result import CheckResult

_OF_ALL_TABLES = ("null_key", "repeated_key", "orphan_row")


def explain_block(results: Sequence[CheckResult], report_path: Path | None) -> str:
    blockers = blocking(results)
    lines = ["The gate blocked this load. No data table changed."]
    for result in blockers:
        lines += ["", f"{result.check_name} {_extent(result)}."]
        lines.append(f"  Expected: {_one_line(result.description)}")
        if result.example_dois:
            lines.append(f"  Example DOIs: {_one_line(', '.join(result.example_dois))}")
        lines += [f"  Found: {_one_line(value)}" for value in result.example_values]
        lines.append(f"  {_advice(result)}")
    lines.append("")
    if flags := _accept_flags(results):
        lines.append(f"To load it as it is, run the same command with {flags}")
    if report_path is not None:
        lines.append(f"Report: {report_path}")
    return "\n".join(lines).rstrip()


def explain_warnings(results: Sequence[CheckResult]) -> str:
    """A line for each check that failed without blocking; empty when there is none."""
    labels = {"accepted": "Accepted", "quarantined": "Quarantined", "warned": "Warning"}
    lines = []
    for result in worst_first(results):
        if label := labels.get(outcome(result)):
            example = result.example_dois[:1] or result.example_values[:1]
            ending = f" (such as {_one_line(example[0])})" if example else ""
            lines.append(f"{label}: {result.check_name} {_extent(result)}{ending}")
    return "\n".join(lines)


def as_markdown(results: Sequence[CheckResult]) -> str:
    lines = [
        f"# {_headline(results)}",
        "",
        "| Check | Outcome | Rows failed | Rows checked | Expected | Example DOIs | Examples |",
        "|---|---|--:|--:|---|---|---|",
    ]
    for result in worst_first(results):
        cells = [
            result.check_name,
            outcome(result),
            f"{result.rows_failed:,}",
            f"{result.rows_checked:,}",
            markdown_text(result.description),
            ", ".join(map(markdown_text, result.example_dois)),
            "; ".join(map(markdown_text, result.example_values)),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def write_report(home: Home, load_id: int, results: Sequence[CheckResult]) -> Path | None:
    """An HTML page, unless every check passed."""
    if all(result.passed for result in results):
        return None
    import jinja2

    source = files("crossduck.expectations").joinpath("report.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    page = environment.from_string(source).render(
        load_id=load_id,
        headline=_headline(results),
        failed=[result for result in worst_first(results) if not result.passed],
        passed=[result for result in results if result.passed],
        accept_flags=_accept_flags(results),
        outcome=outcome,
        extent=_extent,
        advice=_advice,
        doi_link=lambda doi: f"https://doi.org/{quote(doi, errors='replace')}",
    )
    path = home.reports / f"load-{load_id}.html"
    write_atomically(path, page.encode("utf-8", "backslashreplace"))
    return path


def _headline(results: Sequence[CheckResult]) -> str:
    if blocking(results):
        return "Blocked: no data table changed"
    failed = sum(not result.passed for result in results)
    if failed:
        return f"Let through: {failed} of {len(results)} checks found faults"
    return f"All {len(results)} checks passed"


def _extent(result: CheckResult) -> str:
    if not result.rows_failed:
        return "failed"
    if result.check_name in ("new_fields", "odd_values"):
        return f"failed on {result.rows_failed:,} value{'' if result.rows_failed == 1 else 's'}"
    unit = "record" if result.table_name is None else "row"
    where = f" of {result.table_name}" if result.table_name else ""
    if result.check_name in _OF_ALL_TABLES:
        where = f", first in {result.table_name}"
    plural = "" if result.rows_checked == 1 else "s"
    return f"failed on {result.rows_failed:,} of {result.rows_checked:,} {unit}{plural}{where}"


def _advice(result: CheckResult) -> str:
    if result.check_name in BUILT_IN:
        return BUILT_IN[result.check_name].advice
    return (
        f"This check is your own: change expectations/{result.table_name}.json in the home "
        "folder, or correct the input."
    )


def _accept_flags(results: Sequence[CheckResult]) -> str:
    """The flags that would let the load through; empty when none would."""
    names = [result.check_name for result in blocking(results)]
    if not all(map(is_acceptable, names)):
        return ""
    # --accept lasts for one run, so what this run accepted must be given again.
    earlier = [result.check_name for result in results if result.accepted]
    return " ".join(f"--accept {name}" for name in earlier + names) if names else ""


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def markdown_text(text: str) -> str:
    """Character references keep a record's text from being read as a link, tag or cell border."""
    return re.sub(r"[\\`*_\[\]<>|&~!:@]", lambda found: f"&#{ord(found[0])};", _one_line(text))
