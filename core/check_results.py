"""What the check of a bibliography tells its caller."""

from collections import Counter
from dataclasses import dataclass

from crossduck.core.errors import CrossduckError, UsageError

# The statuses of the retractions view that a reader must hear of, gravest first.
NOTICES = ("retracted", "withdrawn", "concern", "corrected")
FINDINGS = ("ok", *NOTICES, "mismatch", "not_found", "other_agency", "no_doi", "unchecked")
SEARCHES = ("found", "not_in_journal", "undecided", "unchecked")
FAILURES = (*FINDINGS, "not_in_journal", "undecided")

_NAMED_IN_A_SUMMARY = 10


@dataclass
class CheckedEntry:
    # Its key, or its number in the list.
    entry: str
    doi: str | None
    # One of FINDINGS.
    finding: str
    # Inferred from what the entry says, where its own DOI is absent or wrong.
    suggested_doi: str | None = None
    # The retraction status of the inferred work.
    suggested_status: str | None = None
    detail: str | None = None
    # The retraction status of the work that `doi` names, whatever the finding.
    status: str | None = None
    # One of SEARCHES: whether the work that the entry describes exists.
    search: str = "undecided"
    # How the entry begins.
    text: str | None = None

    def note(self, remark: str) -> None:
        self.detail = f"{self.detail} {remark}" if self.detail else remark


@dataclass(frozen=True)
class CheckResult:
    entries: list[CheckedEntry]
    # A sentence for each place where an entry may have been missed, or wrongly cut.
    doubts: list[str]
    is_offline: bool

    def having(self, *names: str) -> list[CheckedEntry]:
        """The entries with one of these as their finding, search, or own or inferred status."""
        if unknown := set(names) - set(FAILURES):
            raise UsageError(f"The findings are {', '.join(FAILURES)}; not {min(unknown)}.")
        return [
            each
            for each in self.entries
            if {each.finding, each.status, each.suggested_status, each.search} & set(names)
        ]

    def require_complete(self) -> None:
        """Raises unless the absence of a finding can be relied on."""
        if self.doubts:
            raise CrossduckError(
                "The list may not have been read rightly. "
                "Put each entry on one line, or number them, and check it again."
            )
        if self.having("unchecked") and not self.is_offline:
            raise CrossduckError("Some entries could not be checked. Run the command again later.")

    def describe(self) -> str:
        """The gravest first."""
        grave = [self._describe_notice(name) for name in NOTICES[:3] if self.having(name)]
        findings = Counter(each.finding for each in self.entries)
        noun = "entry" if len(self.entries) == 1 else "entries"
        sentences = [*grave, f"{len(self.entries):,} {noun}: {_counts(findings, FINDINGS)}."]
        sought = [
            e.search for e in self.entries if e.finding in ("no_doi", "not_found", "mismatch")
        ]
        if sought:
            sentences.append(f"Without a right DOI: {_counts(Counter(sought), SEARCHES)}.")
        if self.doubts:
            more = f" There are {len(self.doubts):,} such places." if len(self.doubts) > 3 else ""
            sentences.append(
                f"The split into entries is in doubt. {' '.join(self.doubts[:3])}{more}"
            )
        return " ".join(sentences)

    def _describe_notice(self, status: str) -> str:
        def named(each: CheckedEntry) -> str:
            if each.status != status:
                return f"{each.entry} (inferred)"
            return each.entry + " (by its DOI, a mismatch)" * (each.finding == "mismatch")

        found = self.having(status)
        names = ", ".join(map(named, found[:_NAMED_IN_A_SUMMARY]))
        words = "with an expression of concern" if status == "concern" else status
        noun = "entry" if len(found) == 1 else "entries"
        return (
            f"{len(found):,} {words}: {noun} {names}{', …' * (len(found) > _NAMED_IN_A_SUMMARY)}."
        )


def _counts(counts: Counter[str], order: tuple[str, ...]) -> str:
    return ", ".join(f"{counts[name]:,} {name}" for name in order if counts[name])
