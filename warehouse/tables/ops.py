"""Bookkeeping, in the schema ops."""

from crossduck.warehouse.tables.declaration import (
    BIGINT,
    BOOLEAN,
    INTEGER,
    TEXT,
    TEXTS,
    TIMESTAMP,
    Column,
    Table,
)

_LOAD = Column("load_id", INTEGER, "The load; joins to ops.loads.")
_DOI = Column("doi", TEXT, "The work's DOI.")
_LOCATION = (
    Column("raw_sha256", TEXT, "Checksum of the raw file; joins to ops.raw_files."),
    Column("member", TEXT, "The path inside the file, when that is an archive."),
    Column("record_number", BIGINT, "The line in JSON lines, otherwise the item, from 1."),
)
_RULES = Column("rules", INTEGER, "The number of the rules that cleaned it; null before 1.")

COUNTS = {
    "records_read": "Records found in the input.",
    "records_kept": "Records that went on to the merge.",
    "records_superseded": "Records beaten by another version within the same load.",
    "records_filtered": "Records that --where left out.",
    "records_quarantined": "Records set aside in ops.quarantine.",
    "works_new": "Works that the warehouse lacked.",
    "works_changed": "Works replaced by a version with other content.",
    "works_citation_count_only": "Works of which only the citation count changed.",
    "works_unchanged": "Works with the same content. Their indexed_at may have moved on.",
    "works_older": "Works left alone because the warehouse's version wins.",
    "works_still_removed": "Removed works that a plain sync met unchanged, and left out.",
    "works_removed": "Works that a removal, an undo or an upgrade took out.",
    "works_restored": "Works that an undo put back to an earlier version.",
    "registry_rows_changed": "Rows that it changed in registries, such as funders.",
    "registry_rows_removed": "Those of them that a whole edition lacked, and so deleted.",
    "partial_editions": "Files of a registry that were no whole edition, and deleted nothing.",
    "outdated_editions": "Files of a registry that were older editions, and changed nothing.",
}

LOADS = Table(
    "ops.loads",
    "Every load, removal, undo, upgrade and compaction, whether or not it went through.",
    key=("load_id",),
    parent=None,
    columns=(
        Column("load_id", INTEGER, "Counts up from 1."),
        Column("command", TEXT, "load, fetch, sync, remove, undo, upgrade or compact."),
        Column("status", TEXT, "loaded, blocked, failed or undone."),
        Column("started_at", TIMESTAMP, "When it began. UTC."),
        Column("finished_at", TIMESTAMP, "When its outcome was settled. UTC."),
        Column("where_condition", TEXT, "Its --where."),
        Column("accepted_checks", TEXTS, "Its --accept."),
        Column("damaged_files", TEXTS, "What --skip-damaged left out, and why."),
        *(Column(name, BIGINT, description) for name, description in COUNTS.items()),
        Column("message", TEXT, "Why it was blocked or failed."),
        Column("input_fingerprint", TEXT, "Equal for loads of the same input and options."),
    ),
)

RAW_FILES = Table(
    "ops.raw_files",
    "The input files of each load.",
    key=("load_id", "position"),
    parent=None,
    columns=(
        _LOAD,
        Column("position", INTEGER, "Order within the load; on a tie the later file wins."),
        Column("raw_sha256", TEXT, "SHA-256 of the bytes, and the file's name under raw/."),
        Column("name", TEXT, "The path or URL that it came from."),
        Column("bytes", BIGINT, "Its size."),
        Column("is_copied", BOOLEAN, "False after --no-copy: only name leads to it."),
    ),
)

WORK_SOURCES = Table(
    "ops.work_sources",
    "Internal. The raw record behind each work, and what the merge compares.",
    key=("doi",),
    parent=None,
    columns=(
        _DOI,
        *_LOCATION,
        Column("content_hash", BIGINT, "Digest of all its rows, less indexing and citation count."),
        Column("reference_rows", INTEGER, "Its rows in work_references."),
        Column("funder_rows", INTEGER, "Its rows in work_funders."),
        Column("table_hashes", "UINTEGER[]", "A digest of its rows in each table, for changes."),
        _RULES,
        Column("hasher", BIGINT, "The version of the hash function behind its digests."),
        Column(
            "record_hash", "BLOB", "Digest of its raw record, less indexing and citation count."
        ),
    ),
)

REGISTRY_SOURCES = Table(
    "ops.registry_sources",
    "Internal. The raw record behind each row of a registry, such as funders.",
    key=("table_name", "record_key"),
    parent=None,
    columns=(
        Column("table_name", TEXT, "The registry's table."),
        Column("record_key", TEXT, "The row's key, as text."),
        *_LOCATION,
        _RULES,
    ),
)

REPLACED = Table(
    "ops.replaced",
    "Internal. The versions that each load replaced, so that undo can bring them back.",
    key=("load_id", "doi"),
    parent=None,
    columns=(
        _LOAD,
        _DOI,
        *_LOCATION,
        Column("first_load_id", INTEGER, "The replaced row's first_load_id."),
        Column("previous_load_id", INTEGER, "The replaced row's load_id."),
    ),
)

REVERSALS = Table(
    "ops.reversals",
    "Internal. Works that went, or came back in an earlier version; export --since-load reads it.",
    key=("load_id", "doi"),
    parent=None,
    columns=(_LOAD, _DOI, Column("event", TEXT, "removed or restored.")),
)

REMOVALS = Table(
    "ops.removals",
    "Internal. The versions that removals took out, which a plain sync does not bring back.",
    key=("load_id", "doi"),
    parent=None,
    columns=(_LOAD, _DOI, Column("indexed_at", TIMESTAMP, "The version's index time. UTC.")),
)

CHECKS = Table(
    "ops.checks",
    "The result of every check of every load.",
    key=("load_id", "check_name"),
    parent=None,
    columns=(
        _LOAD,
        Column("check_name", TEXT, "The check's name, as --accept takes it."),
        Column("level", TEXT, "warn, quarantine or block."),
        Column("table_name", TEXT, "The table it looked at."),
        Column("description", TEXT, "What it expects."),
        Column("passed", BOOLEAN, "Whether the expectation held."),
        Column("accepted", BOOLEAN, "It failed, and --accept let the load past."),
        Column("rows_checked", BIGINT, "Rows it looked at."),
        Column("rows_failed", BIGINT, "Rows that broke it."),
        Column("example_dois", TEXTS, "Some of the works that broke it."),
        Column("example_values", TEXTS, "Some of the values that broke it."),
    ),
)

QUARANTINE = Table(
    "ops.quarantine",
    "Records that could not be loaded.",
    key=("load_id", "file", "member", "record_number"),
    parent=None,
    key_has_nulls=True,
    columns=(
        _LOAD,
        Column("file", TEXT, "The path or URL of the input."),
        *_LOCATION,
        Column("reason", TEXT, "What is wrong with it."),
        Column("record", TEXT, "Its text. Bytes that are no UTF-8 are escaped."),
    ),
)

UNKNOWN_FIELDS = Table(
    "ops.unknown_fields",
    "JSON paths that no column takes. Their values survive in raw/.",
    key=("load_id", "path"),
    parent=None,
    columns=(
        _LOAD,
        Column("path", TEXT, "The path, such as author[].pronouns."),
        Column("records", BIGINT, "Records that have it."),
        Column("example_doi", TEXT, "One of them."),
    ),
)

ODD_VALUES = Table(
    "ops.odd_values",
    "Values of the wrong JSON type, or that their column cannot hold. They survive in raw/.",
    key=("load_id", "path", "outcome"),
    parent=None,
    columns=(
        _LOAD,
        Column("path", TEXT, "The JSON path."),
        Column("outcome", TEXT, "kept, when the meaning was plain; otherwise dropped."),
        Column("records", BIGINT, "Records that have such a value."),
        Column("example_doi", TEXT, "One of them."),
        Column("example_value", TEXT, "Its value."),
    ),
)

DERIVED = Table(
    "ops.derived",
    "Internal. What each derived table was made by. Its rows commit with those of its inputs.",
    key=("table_name",),
    parent=None,
    columns=(
        Column("table_name", TEXT, "The derived table."),
        Column("code", INTEGER, "The number of its code."),
        Column("settings", TEXT, "The settings that it depends on."),
    ),
)

FORMAT = Table(
    "ops.format",
    "Internal. One row: what made this file.",
    key=("version",),
    parent=None,
    columns=(
        Column("version", INTEGER, "A newer crossduck upgrades it; an older one refuses."),
        Column("declarations", TEXT, "A digest of the tables and views that it was given."),
        Column("rules", INTEGER, "The number of the rules that all rows got, as far as raw/ went."),
        Column("objects", TEXTS, "The tables, views and macros that are not a user's."),
        Column("comments", TEXTS, "Digests of the comments that are not a user's."),
        Column("predecessor", TEXT, "The state of the file whose name this one took."),
    ),
)
