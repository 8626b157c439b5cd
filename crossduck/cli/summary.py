"""Counts in words."""

from collections.abc import Mapping

from crossduck.core.messages import counted

_WORKS = {
    "works_new": "new",
    "works_changed": "changed",
    "works_citation_count_only": "citation count only",
    "works_unchanged": "unchanged",
    "works_older": "older",
    "records_quarantined": "quarantined",
}
_WHEN_ANY = {
    "records_superseded": "superseded within the load",
    "records_filtered": "left out by --where",
    "works_still_removed": "left removed, as Crossref has not changed them",
}
_EDITIONS = {
    "partial_editions": "deleted nothing (not a whole edition)",
    "outdated_editions": "changed and deleted nothing (an older edition)",
}
_WITHOUT_INPUT = {
    "works_changed": "corrected",
    "works_new": "new",
    "works_removed": "removed",
    "works_restored": "restored",
}


def describe_counts(counts: Mapping[str, int]) -> str:
    if "records_read" not in counts:
        return ", ".join(
            f"{counts[k]:,} {word}" for k, word in _WITHOUT_INPUT.items() if k in counts
        )
    parts = [f"{counts[key]:,} {words}" for key, words in _WORKS.items() if key in counts]
    parts += [f"{counts[key]:,} {words}" for key, words in _WHEN_ANY.items() if counts.get(key)]
    if changed := counts.get("registry_rows_changed"):
        parts.append(f"{counted(changed, 'registry row')} changed")
    if removed := counts.get("registry_rows_removed"):
        parts[-1] += f" ({removed:,} removed, which the new edition lacks)"
    parts += [
        f"{counted(counts[k], 'file')} {words}" for k, words in _EDITIONS.items() if counts.get(k)
    ]
    return f"{counted(counts['records_read'], 'record')} read: {', '.join(parts)}"


def describe_size(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.0f} {unit}" if unit == "bytes" else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"
