"""How a reference and a work compare, part by part. Null means that one side does not say."""

import polars as pl
from rapidfuzz import fuzz

from crossduck.transforms.references.descriptions import (
    PLACE,
    SUBTITLE,
    YEAR,
    journal_words,
    name_words,
)
from crossduck.transforms.references.journals import compare_journals
from crossduck.transforms.references.levels import NEAR, OTHER, SAME, scored
from crossduck.transforms.references.spelling import (
    LETTER,
    arabic,
    is_latin,
    long_words,
    numerals,
    phrases,
    squashed,
)
from crossduck.transforms.references.titles import compare_titles

_PART = r"(?-u:\b)(?:part|teil|partie|parte)\W{1,2}([ivx]{1,5}|\d\d?|one|two|three|four)(?-u:\b)"
# As in "Theory of alloys. II. Impurities".
_BARE_PART = rf'{LETTER}{{3}}(?:[.:]|\s?-+)\s+([ivx]{{1,4}}|[1-9])(?:\.?$|[.:]\s+{LETTER}|[.,]?")'
_NOTICE = (
    r"(?:^|[^a-z\s]\s*)"
    r"(?:(?:an?|authors?'?s?|publisher'?s?|editorial|further|replication|online|internet|web)\s)?"
    r"(errat|corrigend|correction|addend|retraction|expression of concern|comment|repl|rejoinder"
    r"|response|discussion|appendix|supplement)(?:um|a|s|y|ies|ary| note| notice)?"
    r"(?:\s*$|\s*[^a-z0-9\s-]|\s(?:to|on|for|of)\s*[^a-z\s])"
)
# As in "Replication data for: ...".
_MATERIALS = r'(?:data|dataset|code|package|files)\s(?:for|from)\s*[:"]'
_WORDED_LIKE_A_TITLE = rf'"|\s(?:of|for|in|on|with|from|to|by|an)\s|(?:{LETTER}[\s-]*){{30}}'
# After a comma, a bracket, or the stop of a word that is too long for an abbreviation.
_ENDS_IN_ONE_WORD = r'(?:^|[,)"?\d]\.?|[a-z]{7}\.)\s*[a-z]+$|[a-z]\.\s*[a-z]{4,}$'
_LIST_OF_NAMES = rf"{LETTER}{{2}}.*[,(]|\sand\s|\set al"
# A record may list the members of a group that a reference names.
_GROUP = r"^[^,.]*(?:collaboration|consortium|group|team|investigators|committee)"
_UNPUBLISHED = (
    r"(?:working|discussion|work\.|research|staff) pap|(?:technical|tech\.|staff) rep|preprint"
    r"|national bureau of econ|rxiv"
    r"|(?-u:\b)(?:ssrn|nber|mimeo|unpublished|manuscript|thesis|dissertation)(?-u:\b)"
)
_UNPUBLISHED_TYPES = ("posted-content", "report", "report-series", "dissertation")
_PUBLISHED_TYPES = ("journal-article", "proceedings-article", "book-chapter")


def compare(pairs: pl.DataFrame, references: pl.DataFrame, works: pl.DataFrame) -> pl.DataFrame:
    """For pairs of `id` and `doi`: a LEVEL for each comparison, and `title_likeness`.

    Both sides have been read by `descriptions`.
    """
    references = references.join(pairs, on="id", how="semi")
    works = works.join(pairs, on="doi", how="semi")
    both = (
        pairs.select("id", "doi")
        .join(_reference_sides(references), on="id")
        .join(_work_sides(works), on="doi")
        .with_row_index("pair")
    )
    return (
        both.select(
            "pair",
            "id",
            "doi",
            author=_author(),
            year=_year(),
            volume=_number("volume", pl.concat_list("its_volume").list.drop_nulls()),
            page=_number("page", pl.col("pages")),
            issue=_level(pl.col("issue") == pl.col("its_issue")),
            part=_part(),
            notice=_notice(),
            form=_form(),
            is_in_a_journal=(pl.col("type") == "journal-article") & ~pl.col("is_unpublished"),
        )
        .join(compare_titles(both), on="pair", how="left")
        .join(compare_journals(both), on="pair", how="left")
        .with_columns(venue=_venue())
        .drop("pair", "is_in_a_journal", "ends_the_text")
    )


def _reference_sides(references: pl.DataFrame) -> pl.DataFrame:
    text, title, journal = map(pl.col, ("text", "title", "journal"))
    worded = pl.coalesce(title, text)
    before_place = pl.when(text.str.contains(PLACE)).then(
        text.str.replace(f"(?s){PLACE}.*", "${source}")
    )
    # What stands before the journal. "Lancet 351, 637" names no author and no title.
    lead = pl.coalesce(before_place.str.replace(r'[^.,?")]*$', ""), text)
    written_years = text.str.extract_all(rf"(?-u:\b){YEAR}").cast(pl.List(pl.Int32))
    authors = pl.coalesce("author", text.str.head(300))
    return references.with_columns(
        years_given=pl.when(pl.col("year").is_null())
        .then(written_years)
        .otherwise(pl.concat_list("year")),
        numbers=text.str.extract_all("[1-9][0-9]*"),
        surnames=name_words(authors),
        has_title=title.is_not_null() | lead.str.contains(_WORDED_LIKE_A_TITLE),
        names_people=(pl.col("author").is_not_null() | lead.str.contains(_LIST_OF_NAMES))
        & ~authors.str.contains(_GROUP),
        is_text=title.is_null(),
        wording=squashed(worded),
        phrases=phrases(worded),
        main_title=squashed(title.str.replace(SUBTITLE, "")),
        numerals=numerals(worded),
        long_words=long_words(worded),
        source=journal_words(pl.coalesce(journal, before_place.str.tail(120))),
        source_ends_a_text=journal.is_null(),
        source_is_one_word=pl.coalesce(
            journal_words(journal).list.len() == 1, before_place.str.contains(_ENDS_IN_ONE_WORD)
        ),
        whole=squashed(text),
        part=_number_of_part(worded),
        notice=_kind_of_notice(worded),
        is_unpublished=pl.concat_str(journal, text, title, separator=" ", ignore_nulls=True)
        .str.contains(_UNPUBLISHED)
        .and_(pl.col("page").is_null() | pl.col("volume").is_null()),
    )


def _work_sides(works: pl.DataFrame) -> pl.DataFrame:
    longest = pl.col("titles").list.head(2).list.join(": ")
    return works.rename({"volume": "its_volume", "issue": "its_issue"}).with_columns(
        # Front matter bears its journal's name, which stands in every citation of that journal.
        titles=pl.col("titles").list.set_difference("containers"),
        first_surnames=name_words(pl.col("names").list.first()),
        all_surnames=name_words(pl.col("names").list.join(" ")),
        its_part=_number_of_part(longest),
        its_notice=_kind_of_notice(longest),
    )


def _number_of_part(wording: pl.Expr) -> pl.Expr:
    return arabic(pl.coalesce(wording.str.extract(_PART), wording.str.extract(_BARE_PART)))


def _kind_of_notice(wording: pl.Expr) -> pl.Expr:
    is_material = wording.str.contains(_MATERIALS)
    return pl.when(is_material).then(pl.lit("data")).otherwise(wording.str.extract(_NOTICE))


def _level(agrees: pl.Expr) -> pl.Expr:
    return pl.when(agrees).then(SAME).when(~agrees).then(OTHER)


def _overlap(one: str | pl.Expr, other: str | pl.Expr) -> pl.Expr:
    lists = pl.col(one) if isinstance(one, str) else one
    return lists.list.set_intersection(other).list.len() > 0


def _author() -> pl.Expr:
    """same: the first author. near: a later one, or the first in another spelling."""
    given, first = pl.col("surnames").list.join(""), pl.col("first_surnames").list.join("")
    is_first = _overlap("surnames", "first_surnames") | (
        # Written together with the given name, as Chinese names are.
        ((first.str.len_bytes() > 5) | ~is_latin(first)) & given.str.contains(first, literal=True)
    )
    spelling = pl.when(~is_first, first.str.len_chars() > 4, given.str.len_chars() > 4).then(first)
    return (
        pl.when((first == "") | (given == ""))
        .then(None)
        .when(is_first)
        .then(SAME)
        .when(_overlap("surnames", "all_surnames"))
        .then(NEAR)
        .when(scored(fuzz.partial_ratio, spelling, given.str.head(30)) >= 82)
        .then(NEAR)
        .when(pl.col("names_people") & (is_latin(first) == is_latin(given.str.head(10))))
        .then(OTHER)
    )


def _year() -> pl.Expr:
    """near: one year apart."""
    given, own = pl.col("years_given"), pl.col("years")
    return (
        pl.when(_overlap(given, own))
        .then(SAME)
        .when(_overlap(given, (own + 1).list.concat(own - 1)))
        .then(NEAR)
        .when(given.list.len() > 0, own.list.len() > 0)
        .then(OTHER)
    )


def _number(name: str, own: pl.Expr) -> pl.Expr:
    """near: it stands somewhere in the text, though not where that was read to have it."""
    return (
        pl.when(own.list.contains(pl.col(name)))
        .then(SAME)
        .when(_overlap(own, "numbers"))
        .then(NEAR)
        .when(pl.col(name).is_not_null(), own.list.len() > 0)
        .then(OTHER)
    )


def _part() -> pl.Expr:
    """Part I is not part II."""
    return _level(pl.col("part") == pl.col("its_part"))


def _notice() -> pl.Expr:
    """An erratum, comment or reply repeats the title of its subject."""
    same_kind = dict.fromkeys(("errat", "corrigend"), "correction")
    same_kind |= dict.fromkeys(("rejoinder", "response"), "repl") | {"discussion": "comment"}
    given, own = (pl.col(name).replace(same_kind) for name in ("notice", "its_notice"))
    return pl.when(pl.col("wording").is_not_null()).then(_level(given.eq_missing(own)))


def _form() -> pl.Expr:
    """A working paper or preprint has the title and authors of the later article."""
    is_in_a_volume = pl.col("volume").is_not_null() & pl.col("page").is_not_null()
    is_paper = pl.col("type").is_in(_UNPUBLISHED_TYPES) | (
        pl.col("containers").list.join(" ").str.contains(_UNPUBLISHED)
    )
    is_article = pl.col("type").is_in(_PUBLISHED_TYPES) & ~is_paper
    return (
        pl.when(is_paper & pl.col("is_unpublished"))
        .then(SAME)
        .when(is_article & (pl.col("is_unpublished") | pl.col("is_book")))
        .then(OTHER)
        .when(is_paper & is_in_a_volume & pl.col("its_volume").is_null())
        .then(OTHER)
    )


def _venue() -> pl.Expr:
    """other: a journal's article, of whose place the reference has no trace.

    That often means the working paper, unless the reference is a text that was cut off.
    """
    is_unplaced = pl.all_horizontal(pl.col("journal", "volume", "page").is_null())
    return pl.when("is_in_a_journal", is_unplaced, ~pl.col("ends_the_text")).then(OTHER)
