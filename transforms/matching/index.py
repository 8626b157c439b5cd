"""The registry, arranged so that a name is found by its terms in any order."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crossduck.transforms.matching import words
from crossduck.transforms.matching.forms import UNBRANDED, forms_of
from crossduck.transforms.matching.tokens import phrases

_FEWEST_UNITS_OF_AN_UMBRELLA = 10
# A term is ordinary when more names than this have it, in several countries.
_RARE_COUNT = 25
_MOST_NEAR_NAMES = 15
_COMMONEST_NEAR_TERM = 1000
_REMEMBERED = 50_000
_KEY_BITS = 2**23 - 1
_BUCKETS = 2**19 - 1
Rows = NDArray[np.uint32]
Countries = frozenset[str | None] | None
_AFTER_A_CITY = r" (?:D\.C\.|(?:am|an der|im|upon) .+|\(.+)$|-(?:si|shi)$| Center$"
COLUMNS = (
    *("ror_id", "name", "labels", "aliases", "acronyms", "types", "status"),
    *("country_code", "region", "city", "ancestor_ids", "successor_ids", "funder_dois"),
)


class Organization(NamedTuple):
    ror_id: str
    status: str
    country_code: str | None
    city: tuple[str, ...]
    region: tuple[str, ...]
    ancestor_ids: tuple[str, ...]
    successor_ids: tuple[str, ...]
    types: tuple[str, ...]
    # Whether it has many units, as a national research body has. It is at home in any city.
    is_umbrella: bool
    # How many entries it has in the Funder Registry.
    funder_count: int


class Name(NamedTuple):
    organization: Organization
    form: int
    terms: tuple[str, ...]
    spelling: str
    # Whether punctuation divides it, as in "University of California, Davis".
    is_divided: bool
    has_and: bool


class Index:
    """Held in buffers and columns; a row becomes Python objects only when a string leads to it."""

    def __init__(self, organizations: pl.DataFrame) -> None:
        records = organizations.select(COLUMNS).sort("ror_id")
        records = records.with_columns(pl.col("city").str.replace(_AFTER_A_CITY, ""))
        places = pl.concat([records["city"], records["region"]]).drop_nulls().unique().to_list()
        self.place_terms = dict(zip(places, phrases(places), strict=True))
        self.place_words = list({term for terms in self.place_terms.values() for term in terms})
        size = pl.col("len")
        self.cities = (
            records.drop_nulls(["city", "country_code"])
            .group_by("city", "country_code")
            .agg(pl.col("region").drop_nulls().unique(), pl.len())
            .with_columns(len=size * 10 >= size.max().over("city"))
        )
        units = records["ancestor_ids"].explode().value_counts()
        umbrellas = units.filter(pl.col("count") >= _FEWEST_UNITS_OF_AN_UMBRELLA)["ancestor_ids"]
        is_umbrella = pl.col("ror_id").is_in(umbrellas.implode())
        self._ids = records["ror_id"]
        lists = (pl.col(name).list.join(" ") for name in ("ancestor_ids", "successor_ids", "types"))
        size_marks = (is_umbrella, pl.col("funder_dois").list.len().fill_null(0))
        self._packed_records = records.select(
            _packed("ror_id", "status", "country_code", "city", "region", *size_marks, *lists)
        ).to_series()

        names = forms_of(records, self.place_terms)
        names = names.sort(pl.col("key") & _BUCKETS, "record")
        self._packed_names = names.select(
            _packed(
                "record",
                "form",
                pl.col("terms").list.join(" "),
                "spelling",
                "is_divided",
                "has_and",
            )
        ).to_series()
        countries = records["country_code"].gather(names["record"])
        self._country_codes: list[str | None] = countries.unique().sort().to_list()
        self._countries = (countries.fill_null("").rank("dense") - 1).to_numpy().data
        self._index_keys(names["key"].to_numpy())
        self._index_terms(names.with_columns(country=np.asarray(self._countries)))

        self._name = cache(self._read_name)
        self._organization = cache(self._read_organization)
        self.find = cache(self._find)
        self.named = lru_cache(_REMEMBERED)(self._named)
        self.rows_with_two_of = lru_cache(_REMEMBERED)(self._rows_with_two_of)

    def _index_keys(self, keys: NDArray[np.int64]) -> None:
        self._keys = keys.data
        self._bucket_starts = np.searchsorted(keys & _BUCKETS, np.arange(_BUCKETS + 2)).data
        self._may_be_key = np.zeros(_KEY_BITS + 1, np.bool_)
        self._may_be_key[keys & _KEY_BITS] = True
        self._sorted_keys = np.sort(keys)

    def _index_terms(self, names: pl.DataFrame) -> None:
        uses = (
            names.select("form", "country", term="terms")
            .with_row_index("name")
            .filter(pl.col("form") <= UNBRANDED)
            .explode("term")
            .group_by("term")
            .agg("name", countries=pl.col("country").n_unique())
        )
        is_ordinary = (pl.col("name").list.len() > _RARE_COUNT) & (pl.col("countries") > 2)
        # Robotics is ordinary, and Argonne is not, though the laboratory's units give it as many.
        self.ordinary = words.COMMON.union(uses.filter(is_ordinary)["term"])
        self.vocabulary = uses.select("term", count=pl.col("name").list.len())
        terms, counts = uses["term"].to_list(), self.vocabulary["count"]
        # How many names have each term.
        self.counts = Counter(dict(zip(terms, counts.to_list(), strict=True)))
        self._ends: dict[str, int] = dict(zip(terms, counts.cum_sum().to_list(), strict=True))
        self._uses = uses["name"].explode().to_numpy()

    def which_are_keys(self, sums: NDArray[np.int64]) -> NDArray[np.intp]:
        likely = np.flatnonzero(self._may_be_key[sums & _KEY_BITS])
        keys, asked = self._sorted_keys, sums[likely]
        found: NDArray[np.intp] = likely[
            keys.searchsorted(asked, "right") > keys.searchsorted(asked)
        ]
        return found

    def _named(self, key: int, countries: Countries) -> list[Name]:
        bucket, keys = key & _BUCKETS, self._keys
        rows = range(self._bucket_starts[bucket], self._bucket_starts[bucket + 1])
        return self.names([row for row in rows if keys[row] == key], countries)

    def names(self, rows: Iterable[int], countries: Countries) -> list[Name]:
        """The names in these rows that belong to one of the countries; None allows any."""
        if countries is not None:
            codes, numbers = self._country_codes, self._countries
            rows = [row for row in rows if codes[numbers[row]] in countries]
        return [self._name(row) for row in rows]

    def rows_with(self, term: str, among: Rows | None = None) -> Rows:
        """The rows of the whole names that have the term."""
        end = self._ends[term]
        rows = self._uses[end - self.counts[term] : end]
        if among is None:
            return rows
        found: Rows = among[rows.take(rows.searchsorted(among), mode="clip") == among]
        return found

    def _rows_with_two_of(self, rarest: tuple[tuple[int, str], ...]) -> set[int]:
        """The names that have two of three terms, given with their counts, where those are few."""
        rows: set[int] = set()
        for (count, one), (_, other) in combinations(rarest, 2):
            if count > _COMMONEST_NEAR_TERM:
                break
            both = self.rows_with(other, among=self.rows_with(one))
            if len(both) > _MOST_NEAR_NAMES and other != rarest[-1][1]:
                both = self.rows_with(rarest[-1][1], among=both)
            if len(both) <= _MOST_NEAR_NAMES:
                rows.update(both.tolist())
        return rows

    def _find(self, ror_id: str) -> Organization | None:
        row = bisect_left(self._ids, ror_id)
        is_there = row < len(self._ids) and self._ids[row] == ror_id
        return self._organization(row) if is_there else None

    def _read_name(self, row: int) -> Name:
        record, form, terms, spelling, *flags = self._packed_names[row].split("\0")
        organization = self._organization(int(record))
        return Name(
            organization,
            int(form),
            tuple(terms.split()),
            spelling,
            *(flag == "true" for flag in flags),
        )

    def _read_organization(self, row: int) -> Organization:
        fields = self._packed_records[row].split("\0")
        ror_id, status, country, city, region, is_umbrella, funder_count, *lists = fields
        ancestor_ids, successor_ids, types = (tuple(each.split()) for each in lists)
        return Organization(
            ror_id,
            status,
            country or None,
            self.place_terms.get(city, ()),
            self.place_terms.get(region, ()),
            ancestor_ids,
            successor_ids,
            types,
            is_umbrella == "true",
            int(funder_count),
        )


def _packed(*columns: str | pl.Expr) -> pl.Expr:
    """One string for each row, which Python fetches many times faster than the row."""
    texts = (pl.concat_str(each).fill_null("").str.replace_all("\0", "") for each in columns)
    return pl.concat_str(texts, separator="\0")
