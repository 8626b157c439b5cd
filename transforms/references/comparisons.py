"""How a reference and a work compare, part by part. Null means that one side does not say."""

from collections.abc import Callable
from typing import Any

import polars as pl
from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from crossduck.transforms.references.descriptions import (
    PLACE,
    SUBTITLE,
    YEAR,
    initials,
    journal_words,
    name_words,
)
from crossduck.transforms.references.spelling import (
    LETTER,
    arabic,
    is_latin,
    long_words,
    numerals,
    phrases,
    squashed,
)

# Best first. What `near` and `related` mean is said at each comparison.
LEVEL = pl.Enum(["same", "near", "related", "other"])
SAME, NEAR, RELATED, OTHER = (pl.lit(level, LEVEL) for level in LEVEL.categories)

# How alike two titles are, from 0 to 1.
_NEAR_TITLE, _RELATED_TITLE = 0.92, 0.7
# Shorter titles, such as "Introduction", are shared by many works. In UTF-8.
_DISTINCTIVE_BYTES = 16
_PART = r"(?-u:\b)(?:part|teil|partie|parte)\W{1,2}([ivx]{1,5}|\d\d?|one|two|three|four)(?-u:\b)"
_NOTICE = (
    r"(?:^|[^a-z\s]\s*)(?:(?:an?|authors?'?s?|publisher'?s?|editorial|further|replication|online)\s)?"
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
        )
        .join(_titles(both), on="pair", how="left")
        .join(_journals(both), on="pair", how="left")
        .drop("pair")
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
        part=arabic(worded.str.extract(_PART)),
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
        its_part=arabic(longest.str.extract(_PART)),
        its_notice=_kind_of_notice(longest),
    )


def _kind_of_notice(wording: pl.Expr) -> pl.Expr:
    is_material = wording.str.contains(_MATERIALS)
    return pl.when(is_material).then(pl.lit("data")).otherwise(wording.str.extract(_NOTICE))


def _level(agrees: pl.Expr) -> pl.Expr:
    return pl.when(agrees).then(SAME).when(~agrees).then(OTHER)


def _overlap(one: str | pl.Expr, other: str | pl.Expr) -> pl.Expr:
    lists = pl.col(one) if isinstance(one, str) else one
    return lists.list.set_intersection(other).list.len() > 0


def _scored(scorer: Callable[..., float], one: pl.Expr, other: pl.Expr) -> pl.Expr:
    """One of rapidfuzz's measures, on the rows that have both values."""

    def score(both: pl.Series) -> Any:
        rows = both.struct.unnest().with_row_index().drop_nulls()
        scores = process.cpdist(rows["one"].to_list(), rows["other"].to_list(), scorer=scorer)
        blank = pl.repeat(None, len(both), dtype=pl.Float64, eager=True)
        return blank.scatter(rows["index"], scores.ravel().astype(float)) if rows.height else blank

    return pl.struct(one=one, other=other).map_batches(score, pl.Float64, is_elementwise=True)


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
        .when(_scored(fuzz.partial_ratio, spelling, given.str.head(30)) >= 82)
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
    """A working paper or preprint has the title and authors of the later article.

    related: a journal's article, for fields that name no journal. Half of those mean the paper.
    """
    names_no_place = pl.all_horizontal(pl.col("journal", "volume", "page", "text").is_null())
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
        .when(is_article & names_no_place & (pl.col("type") == "journal-article"))
        .then(RELATED)
    )


def _titles(both: pl.DataFrame) -> pl.DataFrame:
    """near: a few letters apart, short, or without a subtitle. related: much the same words."""
    own, given, is_text = pl.col("own"), pl.col("wording"), pl.col("is_text")
    rows = (
        both.select(
            "pair",
            "titles",
            "wording",
            "phrases",
            "main_title",
            "numerals",
            "long_words",
            "is_text",
            "has_title",
        )
        .explode("titles")
        .with_columns(
            own=squashed(pl.col("titles")),
            own_main=squashed(pl.col("titles").str.replace(SUBTITLE, "")),
        )
        .filter(own != "", given != "", is_latin(own) == is_latin(given))
        .with_columns(
            is_whole=_stands_in_reference(pl.col("titles")),
            is_main=_stands_in_reference(pl.col("titles").str.replace(SUBTITLE, "")),
        )
    )
    is_distinctive = own.str.len_bytes() >= _DISTINCTIVE_BYTES
    unequal = pl.when(~pl.col("is_whole")).then(own)
    likeness = pl.coalesce(
        _scored(fuzz.ratio, pl.when(~is_text).then(unequal), given),
        _scored(fuzz.partial_ratio, pl.when(is_text, is_distinctive).then(unequal), given),
        pl.when("is_whole").then(100).otherwise(0),
    )
    own_numerals = numerals(pl.col("titles"))
    has_its_numerals = (own_numerals.list.set_difference("numerals").list.len() == 0) & (
        is_text | (pl.col("numerals").list.set_difference(own_numerals).list.len() == 0)
    )
    is_cut = (pl.col("is_main") & (pl.col("own_main").str.len_bytes() >= _DISTINCTIVE_BYTES)) | (
        (pl.col("main_title") == own) & is_distinctive
    )
    own_words = long_words(pl.col("titles"))
    shared = own_words.list.set_intersection("long_words").list.len()
    shares_words = shared * 2 > pl.min_horizontal(
        own_words.list.len(), pl.col("long_words").list.len()
    )
    is_inside = pl.col("is_main") | given.str.contains(own, literal=True)
    alike = pl.col("title_likeness")
    return (
        rows.with_columns(title_likeness=likeness / 100)
        .select(
            "pair",
            title=pl.when(pl.col("is_whole") & is_distinctive)
            .then(SAME)
            .when("is_whole")
            .then(NEAR)
            .when((alike >= _NEAR_TITLE) & has_its_numerals)
            .then(NEAR)
            .when(is_cut)
            .then(NEAR)
            .when((alike >= _RELATED_TITLE) | shares_words | is_inside)
            .then(RELATED)
            .when("has_title")
            .then(OTHER),
            title_likeness=alike,
        )
        .group_by("pair")
        .agg(pl.col("title").min(), alike.max())
    )


def _stands_in_reference(title: pl.Expr) -> pl.Expr:
    """As its title, or in its text between two punctuation marks."""
    given, marked, parts = pl.col("wording"), pl.col("phrases"), phrases(title)
    is_in_text = (
        given.str.contains(squashed(title), literal=True)
        & marked.str.contains(parts.str.extract(r"^\|[^|]{1,8}", 0), literal=True)
        & marked.str.contains(parts.str.extract(r"[^|]{1,8}\|$", 0), literal=True)
    )
    return pl.when("is_text").then(is_in_text).otherwise(given == squashed(title))


def _journals(both: pl.DataFrame) -> pl.DataFrame:
    """same: also as an abbreviation or acronym. related: one name goes on where the other ends."""
    own, source = pl.col("own"), pl.col("source")
    rows = (
        both.select(
            "pair", "containers", "source", "source_ends_a_text", "source_is_one_word", "whole"
        )
        .explode("containers")
        .with_columns(own=journal_words(pl.col("containers")))
        .filter(own.list.len() > 0)
        .with_columns(
            given=pl.when("source_ends_a_text")
            .then(source.list.tail(own.list.len()))
            .otherwise(source)
        )
    )
    given = pl.col("given")
    one, other = given.list.join(""), own.list.join("")
    shorter = pl.min_horizontal(one.str.len_chars(), other.str.len_chars())
    shortens = (one.str.head(1) == other.str.head(1)) & (
        _scored(LCSseq.similarity, one, other) == shorter
    )
    is_acronym = (own.list.len() > 2) & (given.list.last() == initials(own))
    # "Cem. Concr. Res." does not end in the acronym of the Review of Economic Studies.
    is_acronym &= pl.col("source_is_one_word")
    is_in_text = pl.col("whole").str.contains(
        squashed(pl.col("containers").str.replace("^the ", "")), literal=True
    )
    return (
        rows.select(
            "pair",
            journal=pl.when((shortens & (initials(given) == initials(own))) | is_acronym)
            .then(SAME)
            .when(is_in_text & (own.list.len() > 1))
            .then(SAME)
            .when(shortens | is_in_text | (_scored(fuzz.ratio, one, other) >= 85))
            .then(RELATED)
            .when((one != "") & (is_latin(one) == is_latin(other)))
            .then(OTHER),
        )
        .group_by("pair")
        .agg(pl.col("journal").min())
    )
