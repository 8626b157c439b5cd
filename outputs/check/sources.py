"""Crossref and the warehouse as one source, which knows where its answer may be out of date."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from crossduck.outputs.check.asking import Crossref
from crossduck.outputs.check.known_works import KnownWorks


@dataclass(frozen=True)
class Sources:
    known: KnownWorks
    crossref: Crossref
    # How old the warehouse's copy of a work may be; None when no copy will do.
    max_age: timedelta | None
    # All that `look_up` has given. An alias has another DOI than its work.
    targets: dict[str, str] = field(default_factory=dict)

    def look_up(self, entries: Sequence[Sequence[str]]) -> dict[str, str]:
        """Fetches what must be. Gives the spellings that name a work, each with that work's DOI."""
        spellings = {doi for each in entries for doi in each}
        held = self.known.held(spellings, self.max_age)
        answers = self.crossref.findings.answers
        answers |= {
            doi: copy.doi for doi, copy in held.items() if copy.is_recent and doi not in answers
        }
        self.known.add(self.crossref.find(entries))
        found = {doi: copy.doi for doi, copy in held.items()}
        found |= {doi: target for doi in spellings if (target := answers.get(doi))}
        self.targets.update(found)
        return found

    def search(self, citations: Mapping[int, str], rows: int) -> dict[int, list[str]]:
        """The DOIs that Crossref finds for each. One that got no answer is left out."""
        found = self.crossref.candidates(citations.values(), rows)
        self.known.add(record for records in found.values() for record in records)
        dois = {
            citation: [str(each.get("DOI")).lower() for each in records if isinstance(each, dict)]
            for citation, records in found.items()
        }
        self.crossref.findings.answers |= {doi: doi for each in dois.values() for doi in each}
        return {number: dois[text] for number, text in citations.items() if text in dois}

    def is_unconfirmed(self, dois: Iterable[str]) -> bool:
        """Whether Crossref was to be asked about one of them, and did not answer."""
        answers = self.crossref.findings.answers
        return self.crossref.lookup is not None and any(doi not in answers for doi in dois)
