"""What a check asks of Crossref. An outage ends the asking, and what had arrived still counts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from crossduck.core.errors import CrossduckError
from crossduck.core.messages import report_progress
from crossduck.staging.api.lookup import Findings, Lookup

# In UTF-8, so that the request stays under Crossref's limit when each byte takes three.
_LONGEST_QUERY = 900
_FIRST_NAMES = 250


@dataclass
class Crossref:
    # None when the user wants no request made.
    lookup: Lookup | None
    findings: Findings = field(default_factory=Findings)
    outage: str | None = None

    @property
    def silence(self) -> str:
        return "did not answer" if self.lookup else "was not asked"

    def find(self, entries: Sequence[Sequence[str]]) -> list[Any]:
        """Settle the spellings in `findings`, and give the records that arrived."""

        def advance() -> None:
            report_progress("Asking Crossref", len(self.findings.answers) - before, len(entries))

        before = len(self.findings.answers)
        self._unless_out(lambda lookup: lookup.find("work", entries, self.findings, advance))
        arrived, self.findings.records = self.findings.records, []
        return arrived

    def agencies(
        self, entries: Iterable[tuple[str, ...]]
    ) -> dict[tuple[str, ...], tuple[str, str] | None]:
        """The first spelling that is registered, and with whom; None when none is."""

        def ask(lookup: Lookup, spellings: tuple[str, ...]) -> tuple[str, str] | None:
            return next(((doi, name) for doi in spellings if (name := lookup.agency(doi))), None)

        return self._each("Asking for agencies", ask, entries)

    def candidates(self, citations: Iterable[str], rows: int) -> dict[str, list[Any]]:
        def ask(lookup: Lookup, citation: str) -> list[Any]:
            words = " ".join(citation.split()).encode(errors="ignore")
            # The names come first, and the title and journal last.
            if len(words) > _LONGEST_QUERY:
                words = words[:_FIRST_NAMES] + b" " + words[_FIRST_NAMES - _LONGEST_QUERY :]
            return lookup.search(words.decode(errors="ignore"), rows)

        return self._each("Searching Crossref", ask, citations)

    def _each(
        self, label: str, ask: Callable[[Lookup, Any], Any], items: Iterable[Any]
    ) -> dict[Any, Any]:
        """An item that got no answer is left out."""
        asked, answers = list(dict.fromkeys(items)), {}

        def ask_all(lookup: Lookup) -> None:
            def ask_one(item: Any) -> None:
                try:
                    answers[item] = ask(lookup, item)
                except CrossduckError as error:
                    lookup.blame_the_request(error)

            lookup.each(ask_one, asked, lambda: report_progress(label, len(answers), len(asked)))

        self._unless_out(ask_all)
        return dict(answers)

    def _unless_out(self, step: Callable[[Lookup], None]) -> None:
        if self.lookup and not self.outage:
            try:
                step(self.lookup)
            except CrossduckError as error:
                self.outage = str(error)
