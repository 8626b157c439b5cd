"""The registry, arranged so that a name is found by its terms in any order."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crossduck.transforms.matching import words
from crossduck.transforms.matching.countries import COUNTRIES
from crossduck.transforms.matching.tokens import DASH, phrases, tokenise

# The forms of a name. TRIMMED lacks a legal form, its own acronym or a remark in brackets.
# TOWNLESS and STATELESS lack the organisation's city or its country.
# FAMILIAR lacks the word university, as in Harvard Business School.
LABEL, ALIAS, TRIMMED, TOWNLESS, STATELESS, FAMILIAR, ACRONYM = range(7)
LONGEST_NAME = 20
_SIEVE = 2**23 - 1
_BUCKETS = 2**19 - 1
Rows = NDArray[np.uint32]
_AFTER_A_CITY = r" (?:D\.C\.|(?:am|an der|im|upon) .+|\(.+)$"
_MOSTLY_AN_INITIAL = r"^(?:[A-Za-z][-. ]+)+\w+\.?(?: \(.*)?$|^\w+[- ][A-Z](?: \(.*)?$"
COLUMNS = (
    *("ror_id", "name", "labels", "aliases", "acronyms", "types", "status"),
    *("country_code", "region", "city", "ancestor_ids", "successor_ids"),
)
# The sum of its terms' codes is a name's key. This many bits leave room for the sum.
CODE = (pl.col("term").hash() // 256).cast(pl.Int64)


class Organization(NamedTuple):
    ror_id: str
    status: str
    country_code: str | None
    city: tuple[str, ...]
    region: tuple[str, ...]
    ancestor_ids: tuple[str, ...]
    successor_ids: tuple[str, ...]
    types: tuple[str, ...]


class Name(NamedTuple):
    organization: Organization
    form: int
    terms: tuple[str, ...]
    spelling: str
    # Whether punctuation divides it, as in "University of California, Davis".
    is_divided: bool


class Index:
    """Held in buffers and columns; a row becomes Python objects only when a string leads to it."""

    def __init__(self, organizations: pl.DataFrame) -> None:
        records = organizations.select(COLUMNS).sort("ror_id")
        records = records.with_columns(pl.col("city").str.replace(_AFTER_A_CITY, ""))
        places = pl.concat([records["city"], records["region"]]).drop_nulls().unique().to_list()
        self.place_terms = dict(zip(places, phrases(places), strict=True))
        self.cities = records.select("city", "country_code").drop_nulls().unique()
        self._ids = records["ror_id"]
        lists = (pl.col(name).list.join(" ") for name in ("ancestor_ids", "successor_ids", "types"))
        self._packed_records = records.select(
            _packed("ror_id", "status", "country_code", "city", "region", *lists)
        ).to_series()

        names = _forms(_name_tokens(records), records, self.place_terms)
        names = names.sort(pl.col("key") & _BUCKETS)
        self._packed_names = names.select(
            _packed("record", "form", pl.col("terms").list.join(" "), "spelling", "is_divided")
        ).to_series()
        countries = records["country_code"].gather(names["record"])
        self._country_codes: list[str | None] = countries.unique().sort().to_list()
        self._countries = (countries.fill_null("").rank("dense") - 1).to_numpy().data
        self._index_keys(names["key"].to_numpy())
        self._index_terms(names)

        self._name = cache(self._read_name)
        self._organization = cache(self._read_organization)
        self.find = cache(self._find)

    def _index_keys(self, keys: NDArray[np.int64]) -> None:
        self._keys = keys.data
        self._bucket_starts = np.searchsorted(keys & _BUCKETS, np.arange(_BUCKETS + 2)).data
        self._sieve = np.zeros(_SIEVE + 1, np.bool_)
        self._sieve[keys & _SIEVE] = True
        self._sorted_keys = np.sort(keys)

    def _index_terms(self, names: pl.DataFrame) -> None:
        uses = (
            names.select("form", term="terms")
            .with_row_index("name")
            .filter(pl.col("form") <= TRIMMED)
            .explode("term")
            .group_by("term")
            .agg("name")
        )
        self.vocabulary = uses.select("term", count=pl.col("name").list.len())
        terms, counts = uses["term"].to_list(), self.vocabulary["count"]
        self._counts: dict[str, int] = dict(zip(terms, counts.to_list(), strict=True))
        self._ends: dict[str, int] = dict(zip(terms, counts.cum_sum().to_list(), strict=True))
        self._uses = uses["name"].explode().to_numpy()

    def count(self, term: str) -> int:
        """How many names have the term."""
        return self._counts.get(term, 0)

    def which_are_keys(self, sums: NDArray[np.int64]) -> NDArray[np.intp]:
        likely = np.flatnonzero(self._sieve[sums & _SIEVE])
        keys, asked = self._sorted_keys, sums[likely]
        found: NDArray[np.intp] = likely[
            keys.searchsorted(asked, "right") > keys.searchsorted(asked)
        ]
        return found

    def named(self, key: int, countries: set[str | None] | None) -> list[Name]:
        bucket, keys = key & _BUCKETS, self._keys
        rows = range(self._bucket_starts[bucket], self._bucket_starts[bucket + 1])
        return self.names([row for row in rows if keys[row] == key], countries)

    def names(self, rows: Iterable[int], countries: set[str | None] | None) -> list[Name]:
        """The names in these rows that belong to one of the countries; None allows any."""
        if countries is not None:
            codes, numbers = self._country_codes, self._countries
            rows = [row for row in rows if codes[numbers[row]] in countries]
        return [self._name(row) for row in rows]

    def rows_with(self, term: str, among: Rows | None = None) -> Rows:
        """The rows of the whole names that have the term."""
        end = self._ends[term]
        rows = self._uses[end - self._counts[term] : end]
        if among is None:
            return rows
        found: Rows = among[rows.take(rows.searchsorted(among), mode="clip") == among]
        return found

    def _find(self, ror_id: str) -> Organization | None:
        row = self._ids.search_sorted(ror_id)
        is_there = row < len(self._ids) and self._ids[row] == ror_id
        return self._organization(row) if is_there else None

    def _read_name(self, row: int) -> Name:
        record, form, terms, spelling, is_divided = self._packed_names[row].split("\0")
        organization = self._organization(int(record))
        return Name(organization, int(form), tuple(terms.split()), spelling, is_divided == "true")

    def _read_organization(self, row: int) -> Organization:
        ror_id, status, country, city, region, *lists = self._packed_records[row].split("\0")
        ancestor_ids, successor_ids, types = (tuple(each.split()) for each in lists)
        city, region = self.place_terms.get(city, ()), self.place_terms.get(region, ())
        return Organization(
            ror_id, status, country or None, city, region, ancestor_ids, successor_ids, types
        )


def _packed(*columns: str | pl.Expr) -> pl.Expr:
    """One string for each row, which Python fetches many times faster than the row."""
    texts = (pl.concat_str(each).fill_null("").str.replace_all("\0", "") for each in columns)
    return pl.concat_str(texts, separator="\0")


def _name_tokens(records: pl.DataFrame) -> pl.DataFrame:
    numbered = records.with_row_index("record")
    text = pl.col("text")
    names = pl.concat(
        numbered.select("record", text=column, form=pl.lit(form, pl.UInt8))
        .explode("text")
        .drop_nulls()
        for column, form in (
            (pl.concat_list("name"), LABEL),
            ("labels", LABEL),
            ("aliases", ALIAS),
            ("acronyms", ACRONYM),
        )
    ).unique(["record", "text"], keep="first", maintain_order=True)
    # ROR adds a country to the name of each company, and some names end in their acronym.
    bracket = r"\s*\([^()]*\)"
    unbracketed = names.filter(text.str.contains(bracket), pl.col("form") != ACRONYM).with_columns(
        text.str.replace_all(bracket, ""), form=pl.lit(TRIMMED, pl.UInt8)
    )
    is_company = numbered.filter(pl.col("types").list.contains("company"))["record"].implode()
    names = names.filter(~(text.str.ends_with(")") & pl.col("record").is_in(is_company)))
    names = pl.concat([names, unbracketed, _without_parent(names, numbered)])
    # Initials are no terms, and without its own "X-Code" would be found in every "Code".
    names = names.filter(~text.str.contains(_MOSTLY_AN_INITIAL))
    tokens = tokenise(names["text"])
    return tokens.with_columns(
        record=names["record"].gather(tokens["row"]),
        form=names["form"].gather(tokens["row"]),
        code=CODE,
    )


def _without_parent(names: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """As in Lebedev Physical Institute, which the registry ends with its academy's name."""
    parents = records.select("record", ror_id=pl.col("ancestor_ids").list.first()).join(
        records.select("ror_id", parent="name"), on="ror_id"
    )
    text = pl.col("text")
    rest = text.str.strip_suffix(pl.col("parent")).str.strip_prefix(pl.col("parent"))
    return (
        names.join(parents, on="record")
        .filter(rest != text, rest.str.count_matches(r"\w{4,}") >= 3)
        .select("record", text=rest, form=pl.lit(TRIMMED, pl.UInt8))
    )


def _forms(
    tokens: pl.DataFrame, records: pl.DataFrame, place_terms: dict[str, tuple[str, ...]]
) -> pl.DataFrame:
    """Each name whole, and without the parts that people leave out."""
    term, form = pl.col("term"), pl.col("form")
    numbered = records.with_row_index("record")

    def among(own: pl.DataFrame) -> pl.Series:
        """Which tokens are among their own record's terms."""
        pair = CODE + pl.col("record")
        return tokens.select(
            (pl.col("code") + pl.col("record")).is_in(own.select(pair).to_series().implode())
        ).to_series()

    def terms_of(column: str, terms: list[tuple[str, str]]) -> pl.DataFrame:
        table = pl.DataFrame(terms, schema={column: pl.String, "term": pl.String}, orient="row")
        return numbered.select("record", column).join(table, on=column)

    towns = [(place, term) for place, terms in place_terms.items() for term in terms]
    codes, names = zip(*COUNTRIES, *((c, n) for n, c in words.NATIONALITIES.items()), strict=True)
    lands = [(c, t) for c, terms in zip(codes, phrases(list(names)), strict=True) for t in terms]
    is_last = (pl.col("row") != pl.col("row").shift(-1)).fill_null(True)
    is_own_acronym = among(
        tokens.filter(form == ACRONYM, is_last, pl.col("row").is_first_distinct())
    )
    is_specific = ~term.is_in(words.COMMON)
    omissions = (
        (TRIMMED, is_own_acronym | (term.is_in(words.LEGAL_FORMS) & is_last)),
        (TOWNLESS, among(terms_of("city", towns)) & is_specific),
        (FAMILIAR, (term == "university") & is_last & (form == LABEL)),
        (STATELESS, among(terms_of("country_code", lands)) & is_specific),
    )
    forms = [_gathered(tokens)]
    for shorter, omitted in omissions:
        marked = tokens.with_columns(omitted=omitted & (form != ACRONYM))
        changed = marked.filter("omitted")["row"].implode()
        kept = marked.filter(pl.col("row").is_in(changed), ~pl.col("omitted"))
        if shorter != TRIMMED:
            # Hundreds of names end as "Medical University" or "Ministry of Health".
            telling = kept.filter(is_specific)["row"].implode()
            kept = kept.filter(pl.col("row").is_in(telling) | (pl.len().over("row") > 2))
        gathered = _gathered(kept).with_columns(form=pl.lit(shorter, pl.UInt8))
        forms.append(
            gathered.filter(pl.col("terms").list.len() > (shorter in (TOWNLESS, STATELESS)))
        )
    return pl.concat(forms).filter(pl.col("terms").list.len() <= LONGEST_NAME)


def _gathered(tokens: pl.DataFrame) -> pl.DataFrame:
    return (
        tokens.group_by(pl.col("row").set_sorted(), maintain_order=True)
        .agg(
            pl.col("record", "form").first(),
            terms="term",
            spelling="word",
            is_divided=pl.col("gap").max() >= DASH,
            key=pl.col("code").sum(),
        )
        .drop("row")
        .with_columns(pl.col("spelling").list.join(" "))
    )
