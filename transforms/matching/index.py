"""The registry, arranged so that a name is found by its terms in any order."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from crossduck.transforms.matching import words
from crossduck.transforms.matching.countries import COUNTRIES
from crossduck.transforms.matching.tokens import DASH, phrases, tokenise

# The forms of a name. TRIMMED lacks a legal form, its own acronym or a remark in brackets.
# TOWNLESS and STATELESS lack the organisation's city or its country.
LABEL, ALIAS, TRIMMED, TOWNLESS, STATELESS, ACRONYM = range(6)
LONGEST_NAME = 20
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
    ancestor_ids: frozenset[str]
    successor_ids: tuple[str, ...]
    types: frozenset[str]


class Name(NamedTuple):
    organization: Organization
    form: int
    terms: tuple[str, ...]
    spelling: str
    # Whether punctuation divides it, as in "University of California, Davis".
    is_divided: bool


class Index:
    def __init__(self, organizations: pl.DataFrame) -> None:
        records = organizations.select(COLUMNS).sort("ror_id")
        records = records.with_columns(pl.col("city").str.strip_suffix(" D.C."))
        places = pl.concat([records["city"], records["region"]]).drop_nulls().unique().to_list()
        self.place_terms = dict(zip(places, phrases(places), strict=True))
        self.cities = records.select("city", "country_code").drop_nulls().unique()
        self._records = records
        self._ids = records["ror_id"]

        tokens = _name_tokens(records)
        self._names = _forms(tokens, records, self.place_terms).sort("key", "record", "form")
        keys = self._names["key"].to_numpy()
        self._keys = keys
        self.keys = set(keys.tolist())

        uses = (
            self._names.select("form", term="terms")
            .with_row_index("name")
            .filter(pl.col("form") <= TRIMMED)
            .explode("term")
            .group_by("term")
            .agg("name")
        )
        self._uses = uses["name"]
        self._term_rows = dict(zip(uses["term"].to_list(), range(uses.height), strict=True))
        self.vocabulary = uses.select("term", count=pl.col("name").list.len())
        self._counts: list[int] = self.vocabulary["count"].to_list()

        # Rows become Python objects only when a string leads to them.
        self.named = cache(self._named)
        self.name = cache(self._name)
        self.names_with = cache(self._names_with)
        self._organization = cache(self._read_organization)

    def count(self, term: str) -> int:
        """How many names have the term."""
        row = self._term_rows.get(term)
        return 0 if row is None else self._counts[row]

    def find(self, ror_id: str) -> Organization | None:
        row = self._ids.search_sorted(ror_id)
        return self._organization(row) if row < len(self._ids) and self._ids[row] == ror_id else None

    def _named(self, key: int) -> Sequence[Name]:
        first, last = np.searchsorted(self._keys, (key, key + 1))
        return [self.name(row) for row in range(first, last)]

    def _names_with(self, term: str) -> frozenset[int]:
        return frozenset(self._uses[self._term_rows[term]].to_list())

    def _name(self, row: int) -> Name:
        record, form, terms, spelling, is_divided, _ = self._names.row(row)
        return Name(self._organization(record), form, tuple(terms), spelling, is_divided)

    def _read_organization(self, row: int) -> Organization:
        record = self._records.row(row, named=True)
        return Organization(
            record["ror_id"],
            record["status"],
            record["country_code"],
            self.place_terms.get(record["city"], ()),
            self.place_terms.get(record["region"], ()),
            frozenset(record["ancestor_ids"] or ()),
            tuple(record["successor_ids"] or ()),
            frozenset(record["types"] or ()),
        )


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
    names = pl.concat([names, unbracketed])
    # Initials are no terms, and without its own "X-Code" would be found in every "Code".
    names = names.filter(~text.str.contains(_MOSTLY_AN_INITIAL))
    tokens = tokenise(names["text"])
    return tokens.with_columns(
        record=names["record"].gather(tokens["row"]),
        form=names["form"].gather(tokens["row"]),
        code=CODE,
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
    is_own_acronym = among(tokens.filter(form == ACRONYM, is_last, pl.col("row").is_first_distinct()))
    is_specific = ~term.is_in(words.COMMON)
    omissions = (
        (TRIMMED, is_own_acronym | (term.is_in(words.LEGAL_FORMS) & is_last)),
        (TOWNLESS, among(terms_of("city", towns)) & is_specific),
        (STATELESS, among(terms_of("country_code", lands)) & is_specific),
    )
    forms = [_gathered(tokens)]
    for shorter, omitted in omissions:
        marked = tokens.with_columns(omitted=omitted & (form != ACRONYM))
        changed = marked.filter("omitted")["row"].implode()
        kept = marked.filter(pl.col("row").is_in(changed), ~pl.col("omitted"))
        gathered = _gathered(kept).with_columns(form=pl.lit(shorter, pl.UInt8))
        forms.append(gathered.filter(pl.col("terms").list.len() > (shorter != TRIMMED)))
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
