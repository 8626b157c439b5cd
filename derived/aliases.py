"""Which DOIs stand for another work. A held work that does is set aside while its target stays."""

from crossduck.derived.job import Job
from crossduck.warehouse.merge.set_aside import as_set_aside, set_aside_rows
from crossduck.warehouse.patches.patch import Patch, difference, stored
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.tables import WORK_TABLES, publishing
from crossduck.warehouse.tables.derived import ALIASES, SET_ASIDE
from crossduck.warehouse.tables.works import WORKS

_STEPS = f"""
    SELECT alias, min(doi) AS doi FROM (
        SELECT alias, doi FROM work_aliases
        UNION ALL SELECT alias, doi FROM {set_aside_rows(publishing.ALIASES)}
        UNION ALL SELECT doi, resolved_doi FROM ops.lookups
        WHERE kind = 'work' AND outcome = 'alias'
    )
    WHERE alias <> doi GROUP BY alias
"""
_FOLLOWED = """
    WITH RECURSIVE reached (alias, doi) AS (
        FROM {steps}
        UNION SELECT r.alias, s.doi FROM reached AS r JOIN {steps} AS s ON s.alias = r.doi
    ),
    -- A cycle changes nothing, so a chain that runs into one ends where it enters.
    onward AS MATERIALIZED (
        FROM {steps} WHERE alias NOT IN (SELECT alias FROM reached WHERE alias = doi)
    ),
    followed (alias, doi, steps) AS (
        SELECT alias, doi, 1 FROM onward
        UNION ALL
        SELECT f.alias, o.doi, f.steps + 1 FROM followed AS f JOIN onward AS o ON o.alias = f.doi
    )
    SELECT alias, arg_max(doi, steps) AS doi FROM followed SEMI JOIN {held} USING (doi)
    GROUP BY alias
"""


def follow_aliases(job: Job) -> list[Patch]:
    db, steps = job.db, stored(job.db, _STEPS)
    named = f"(SELECT unnest([alias, doi]) AS doi FROM {steps})"
    if job.works and not _is_concerned(job, named if steps else None):
        return []
    every = "(SELECT doi FROM works UNION ALL SELECT doi FROM ops.set_aside)"
    held = steps and stored(db, f"SELECT DISTINCT doi FROM {every} SEMI JOIN {named} USING (doi)")
    due = held and stored(db, _FOLLOWED.format(steps=steps, held=held))
    due = due or f"({ALIASES.no_rows})"
    is_alias = f"doi IN (SELECT alias FROM {due})"
    patches = [difference(db, ALIASES, "aliases", due)]
    if back := stored(db, f"SELECT DISTINCT doi FROM ops.set_aside WHERE NOT {is_alias}"):
        patches.append(Patch(SET_ASIDE, dropped=back))
        for table in WORK_TABLES:
            rows = f"FROM {set_aside_rows(table)} SEMI JOIN {back} USING (doi)"
            patches.append(Patch(table, added=stored(db, rows)))
    if held and (away := stored(db, f"SELECT doi FROM {WORKS.name} WHERE {is_alias}")):
        for table in WORK_TABLES:
            rows = as_set_aside(table, f"(FROM {table.name} SEMI JOIN {away} USING (doi))")
            if moved := stored(db, rows):
                patches += [Patch(table, dropped=away), Patch(SET_ASIDE, added=moved)]
    return patches


def _is_concerned(job: Job, named: str | None) -> bool:
    """Whether the write touches a work that is or was at either end of a step."""
    ends = "SELECT unnest([alias, doi]) AS doi FROM aliases"
    ends += f" UNION ALL SELECT doi FROM {job.leaving(publishing.ALIASES)}"
    ends += f" UNION ALL FROM {named}" if named else ""
    query = f"SELECT EXISTS (FROM {job.works} SEMI JOIN ({ends}) USING (doi))"
    return bool(single_value(job.db, query))
