"""The forms in which people write the registry's names: whole, and with parts left out."""

import polars as pl

from crossduck.transforms.matching import words
from crossduck.transforms.matching.countries import COUNTRIES
from crossduck.transforms.matching.tokens import AND, DASH, phrases, tokenise

# TRIMMED lacks a legal form, a patron or a remark in brackets.
# UNBRANDED lacks its own acronym or its parent's name, TOWNLESS its city, STATELESS its country.
# FAMILIAR lacks the word university, as in Harvard Business School.
LABEL, ALIAS, TRIMMED, UNBRANDED, TOWNLESS, STATELESS, FAMILIAR, ACRONYM = range(8)
_FEWEST_TERMS = {TRIMMED: 1, UNBRANDED: 3, TOWNLESS: 2, STATELESS: 2, FAMILIAR: 1}
LONGEST_NAME = 20
_MOSTLY_AN_INITIAL = r"^(?:[A-Za-z][-. ]+)+\w+\.?(?: \(.*)?$|^\w+[- ][A-Z](?: \(.*)?$"
# The sum of its terms' codes is a name's key. This many bits leave room for the sum.
CODE = (pl.col("term").hash() // 256).cast(pl.Int64)


def forms_of(records: pl.DataFrame, place_terms: dict[str, tuple[str, ...]]) -> pl.DataFrame:
    """One row for each form: record (its row in records), form, terms, spelling, key and more."""
    return _forms(_name_tokens(records), records, place_terms)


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
    bracket = r"\s*\([^()]*\)| (?:named after|имени|імені|im\.) .+"
    unbracketed = (
        names.filter(text.str.contains(bracket), pl.col("form") != ACRONYM)
        # Frankfurt (Oder) is not Frankfurt.
        .filter(~text.str.contains(r"^Universit\w+ (?:of )?\w+ \(\p{Lu}\p{Ll}+\)$"))
        .with_columns(text.str.replace_all(bracket, ""), form=pl.lit(TRIMMED, pl.UInt8))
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
        .select("record", text=rest, form=pl.lit(UNBRANDED, pl.UInt8))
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
        (TRIMMED, term.is_in(words.LEGAL_FORMS) & is_last),
        (UNBRANDED, is_own_acronym),
        (TOWNLESS, among(terms_of("city", towns)) & is_specific),
        (FAMILIAR, (term == "university") & is_last & (form == LABEL)),
        (STATELESS, among(terms_of("country_code", lands)) & is_specific),
    )
    forms = [_gathered(tokens)]
    for shorter, omitted in omissions:
        marked = tokens.with_columns(omitted=omitted & (form != ACRONYM))
        changed = marked.filter("omitted")["row"].implode()
        kept = marked.filter(pl.col("row").is_in(changed), ~pl.col("omitted"))
        if shorter not in (TRIMMED, UNBRANDED):
            # Hundreds of names end as "Medical University" or "Ministry of Health".
            telling = kept.filter(is_specific)["row"].implode()
            kept = kept.filter(pl.col("row").is_in(telling) | (pl.len().over("row") > 2))
        gathered = _gathered(kept).with_columns(form=pl.lit(shorter, pl.UInt8))
        if shorter == UNBRANDED:
            # "OSUPS - Université Paris-Saclay" is nothing without its acronym.
            gathered = gathered.join(forms[0], on="key", how="anti")
        forms.append(gathered.filter(pl.col("terms").list.len() >= _FEWEST_TERMS[shorter]))
    return pl.concat(forms).filter(pl.col("terms").list.len() <= LONGEST_NAME)


def _gathered(tokens: pl.DataFrame) -> pl.DataFrame:
    return (
        tokens.group_by(pl.col("row").set_sorted(), maintain_order=True)
        .agg(
            pl.col("record", "form").first(),
            terms="term",
            spelling="word",
            is_divided=pl.col("gap").max() >= DASH,
            has_and=(pl.col("gap") == AND).any(),
            key=pl.col("code").sum(),
        )
        .drop("row")
        .with_columns(pl.col("spelling").list.join(" "))
    )
