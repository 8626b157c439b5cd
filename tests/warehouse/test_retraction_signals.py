"""Retractions that no sound link reports, and citations that a tail hides."""

from datetime import date

import polars as pl
import pytest

from crossduck.transforms.cleaning.notice_titles import title_signal
from crossduck.transforms.cleaning.notice_words import TITLE_HINT
from tests.support.analytics import cites, on, rows, update, warehouse_of, watch_row
from tests.support.common import work

TITLES = {
    ("retraction", False): [
        *("RETRACTED: Iron", "RETRACTED ARTICLE: Iron", "RETRACTED CHAPTER: Iron", "RETRACTED"),
        *("[RETRACTED] Iron", "RETRACTED - Iron", "RETRACTED Iron in silt", "Iron [RETRACTED]"),
        *("Retracted Article: Iron", "ARTIGO RETRATADO: Ferro", "Artículo retractado: Hierro"),
        *("Iron – RETRACTED", "Iron: RETRACTED", "This article has been retracted: Iron"),
        *("ARTICLE RÉTRACTÉ : Fer", "RITRATTATO: Ferro", "GERİ ÇEKİLDİ: Demir", "ОТОЗВАНА: Железо"),
    ],
    ("withdrawal", False): [
        *("WITHDRAWN: Salt", "WITHDRAWN—Salt", "ARTICLE WITHDRAWN: SALT", "RETIRÉ : Sel"),
        *("ZURÜCKGEZOGEN: Salz", "Withdrawn: Corrigendum to Salt"),
    ],
    ("withdrawal", True): [
        "Withdrawal of the article Salt",
        "Avis de retrait : Sel",
        "Salt – WITHDRAWAL",
        "Article Withdrawal: Salt",
    ],
    ("withdrawal", None): ["WITHDRAWAL – Duplicate Publication: Salt", "Retirada: Sal"],
    ("removal", False): ["REMOVED: Salt", "TEMPORARY REMOVAL: Salt"],
    ("retraction", True): [
        *("Retraction: Gold", "RETRACTION: Gold", "Retraction Note to: Gold", "Retraction"),
        *("Retraction notice to “Neon”", "Notice of Retraction: Neon", "Neon: Retraction"),
        *("Retraction for Li et al., Neon", "Retraction of “Neon”", "Statement of Retraction"),
        *("Article Retraction: Neon", "Retratação: Ouro", "Nota de retractación: Oro"),
        *("Rétractation de l’article « Or »", "Ritrattazione dell'articolo Oro", "Widerruf: Gold"),
        *(
            "Rücknahme des Artikels Gold",
            "Geri Çekme Bildirimi: Altın",
            "Ретракция статьи «Золото»",
        ),
        *("Сообщение об отзыве статьи", "Retratação / Retraction: Ouro"),
        *("Gold – RETRACTION", "Retraction of Li et al. (2019)", "Gold (Retraction of vol 3)"),
    ],
    ("retraction", None): ["Retracted: Boron", "[Retracted] Boron", "Boron (Retracted)"],
    ("expression_of_concern", True): [
        "Editorial Expression of Concern: Zinc",
        *(
            "Expression of Concern for Zinc",
            "Expression of Concerns: Zinc",
            "Note of concern: Zinc",
        ),
        *("Expressão de preocupação: Zinco", "Expresión de preocupación: Zinc"),
        *("Expression de préoccupation : Zinc", "Выражение обеспокоенности: Цинк"),
    ],
    ("removal", True): ["Removal notice to “Salt”"],
    ("correction", True): [
        *("Correction to: Retraction Note: Gold", "Author Correction: Tin", "Düzeltme: Kalay"),
        *("Fe de erratas: Estaño", "Berichtigung zu: Zinn", "Correção: Estanho"),
    ],
    None: [
        *(
            "Withdrawn behaviour in goats",
            "WITHDRAWN BEHAVIOUR IN GOATS",
            "Retracted papers: a study",
        ),
        *("WITHDRAWN-DEPRESSED CHILDREN", "Retraction of the eyelid", "Partial retraction: Gold"),
        *(
            "Notice of Retraction and Replacement: Gold",
            "REMOVED FROM THE WORLD",
            "Clot retraction",
            "Opioids – Withdrawal",
            "Gum recession and tissue-retraction",
            "REMOVED Kidneys",
            "RETIRE: A model of pensions",
            "Retirada de la sonda",
            "Отзыв на статью «Золото»",
            "Rétraction du tendon",
            "Expressions of concern in medical journals",
        ),
    ],
}


@pytest.mark.parametrize(("title", "signal"), [(t, s) for s, each in TITLES.items() for t in each])
def test_titles(title, signal):
    found = title_signal(title)
    assert (found and found[:2]) == signal
    assert not found or pl.Series([title]).str.contains(TITLE_HINT).item()


RESPONSES = [
    *("Corrigendum to “Kelp under ice”", "Erratum: Kelp", "Kelp: Erratum", "Addendum to Kelp"),
    *("Letter to the Editor regarding Kelp", "Re: Kelp", "Reply to Li", "Authors' reply"),
    *("Response to Li et al.", "Response to the letter by Li", "Comment on Kelp", "Kelp: A reply"),
    *("Concerns about “Kelp growth under ice”", "Expression of concern: Kelp", "Carta al editor"),
    *("Corrigendum Kelp", "Erratum for Kelp", "Answer to the letter by Li", "Kelp – CORRIGENDUM"),
    *("Erratum zu: Seetang", "Письмо в редакцию", "Editöre mektup: Yosun"),
]
OTHERS = ["Response to frost in kelp", "Correction of a split nail", "Retraction notice to Kelp"]


@pytest.mark.parametrize("title", RESPONSES + OTHERS)
def test_a_label_on_a_response_is_told_from_one_on_a_paper(title):
    assert title_signal(f"WITHDRAWN: {title}").is_response == (title in RESPONSES)


def made(name, title, year=2018, **fields):
    return work(f"10.5555/{name}", title=[title], published=on(year, 3, 1), **fields)


def link(name, kind="retraction", day="2022-03-01", **fields):
    return update(f"10.5555/{name}", kind, day, **fields)


def watched(name, kind="retraction"):
    return link(name, kind, source="retraction-watch")


def changes(*parts):
    return [{"name": f"change_{name}", "value": value} for name, value in parts]


NOTE = "Retraction Note: Lead"
# Each case has its works, and its rows as (work, status, notice, sources).
CASES = {
    "label": ([made("a", "WITHDRAWN: Salt")], [("a", "withdrawn", None, "title")]),
    "label and link": (
        [made("a", "RETRACTED: Iron", updated_by=link("n"))],
        [("a", "retracted", "n", "publisher title")],
    ),
    "label lifted": (
        [made("a", "RETRACTED: Iron", updated_by=link("n", "reinstatement"))],
        [("a", "reinstated", "n", "publisher")],
    ),
    "notice without a link": ([made("n", "Retracted: Boron"), made("m", NOTE)], []),
    "notice with a label": (
        [made("n", "RETRACTED: Boron", 2022, update_to=link("a"))],
        [("a", "retracted", "n", "publisher")],
    ),
    "withdrawn erratum": (
        [made("n", "WITHDRAWN: Erratum to Tin", 2022, update_to=link("a", "erratum"))],
        [("a", "corrected", "n", "publisher"), ("n", "withdrawn", None, "title")],
    ),
    "status": (
        [made("a", "Rime", status={"type": "removed"})],
        [("a", "withdrawn", None, "status")],
    ),
    "assertion": (
        [
            made(
                "a",
                "Tin",
                assertion=changes(("type", "Correction"), ("details", "See doi:10.5555/n1")),
            )
        ],
        [("a", "corrected", "n1", "assertion")],
    ),
    "assertion of an update": ([made("a", "Tin", assertion=changes(("type", "Update")))], []),
    "retraction in the details": (
        [
            made(
                "a",
                "Tin",
                assertion=changes(
                    ("type", "Correction"), ("details", "This article has been retracted. See")
                ),
            )
        ],
        [("a", "retracted", None, "assertion")],
    ),
    "another work's retraction in the details": (
        [
            made(
                "a",
                "Tin",
                assertion=changes(
                    ("type", "Correction"),
                    ("details", "Reference 3 of this article has been retracted."),
                ),
            )
        ],
        [("a", "corrected", None, "assertion")],
    ),
    "reversed": (
        [made("a", "Lead", update_to=link("n")), made("n", NOTE, 2022)],
        [("a", "retracted", "n", "publisher title")],
    ),
    "reversed, seen from the notice": (
        [made("n", NOTE, 2022, updated_by=link("a"))],
        [("a", "retracted", "n", "publisher title")],
    ),
    "reversed, seen from a labelled work": (
        [made("a", "RETRACTED: Lead", update_to=link("n"))],
        [("a", "retracted", "n", "publisher title")],
    ),
    "linked both ways": (
        [
            made("a", "Lead", update_to=link("n")),
            made("n", "Retracted: Lead", 2022, update_to=link("a")),
        ],
        [("a", "retracted", "n", "publisher title")],
    ),
    "a labelled work and its plain notice": (
        [made("a", "Retracted: Lead"), made("n", "Lead", 2022, update_to=link("a"))],
        [("a", "retracted", "n", "publisher")],
    ),
    "a correction corrected": (
        [made("n", "Correction: Tin", updated_by=link("m", "correction"))],
        [("n", "corrected", "m", "publisher")],
    ),
    "mistyped": (
        [made("n", NOTE, 2022, update_to=link("a", "erratum"))],
        [("a", "retracted", "n", "publisher title")],
    ),
    "mistyped concern": (
        [
            made("a", "Zinc", updated_by=link("n", "correction")),
            made("n", "Expression of Concern: Zinc", 2022),
        ],
        [("a", "concern", "n", "publisher title")],
    ),
    "a notice that retracts one work and corrects another": (
        [made("n", NOTE, 2022, update_to=link("a") + link("b", "correction"))],
        [("a", "retracted", "n", "publisher"), ("b", "corrected", "n", "publisher")],
    ),
    "a chapter's notice and its book": (
        [made("a_9", NOTE, 2022, update_to=link("a", "correction"))],
        [("a", "corrected", "a_9", "publisher")],
    ),
    "withdrawn corrigendum, linked as a retraction": (
        [
            made("a", "Tin", updated_by=link("n")),
            made("n", "WITHDRAWN: Corrigendum to “Tin”", 2019, update_to=link("a")),
        ],
        [("n", "withdrawn", None, "title")],
    ),
    "withdrawn letter, without the work": (
        [made("n", "Withdrawn: Letter to the editor on Tin", update_to=link("a", "withdrawal"))],
        [("n", "withdrawn", None, "title")],
    ),
    "withdrawn letter about a work that is retracted": (
        [
            made("a", "Tin", updated_by=link("n") + link("m")),
            made("n", "RETRACTED: Comment on Tin", 2019),
        ],
        [("a", "retracted", "m", "publisher"), ("n", "retracted", None, "title")],
    ),
    "a letter's own notice": (
        [
            made("a", "Reply to Lí"),
            made("n", "WITHDRAWN: Reply to Lí", 2022, update_to=link("a", "withdrawal")),
        ],
        [("a", "withdrawn", "n", "publisher")],
    ),
    "perhaps a letter's own notice": (
        [made("n", "Retracted: Reply to Li", 2022, update_to=link("a"))],
        [("a", "retracted", "n", "publisher")],
    ),
    "a retracted comment, as the work's title shows": (
        [made("a", "Tin"), made("n", "Retracted: Comment on Tin", 2022, update_to=link("a"))],
        [("n", "retracted", None, "title")],
    ),
    "a withdrawn letter with a title of its own": (
        [
            made("a", "Kelp growth under ice"),
            made("n", "WITHDRAWN: Why no weed can live in the dark", 2022, update_to=link("a")),
        ],
        [("n", "withdrawn", None, "title")],
    ),
    "a label on nearly the work's title": (
        [
            made("a", "Kelp growth under ice"),
            *(
                made(name, title, 2022, update_to=link("a"))
                for name, title in {
                    "n": "RETRACTED: The kelp growth under sea ice: a study",
                    "o": "RETRACTED: Duplicate publication: Kelp growth under ice",
                    "p": "RETRACTED: This article was retracted by its editors",
                }.items()
            ),
        ],
        [("a", "retracted", "n", "publisher")],
    ),
    "a corrigendum's own notice, with a citation": (
        [
            made("a", "Corrigendum to Tin"),
            made("n", "WITHDRAWN: Corrigendum to Tin [J 3 (2018)]", 2022, update_to=link("a")),
        ],
        [("a", "retracted", "n", "publisher")],
    ),
    "a corrigendum's notice, linked to the sound work too": (
        [
            made("a", "Moss"),
            made("b", "Corrigendum to “Moss”", 2019),
            made(
                "n",
                "Retraction notice to “Corrigendum to ‘Moss’” by Li",
                2022,
                update_to=link("a") + link("b"),
            ),
        ],
        [("b", "retracted", "n", "publisher")],
    ),
    "outvoted": (
        [made("n", "Correction: Tin", 2022, update_to=link("a") + watched("a", "correction"))],
        [("a", "corrected", "n", "retraction-watch")],
    ),
    "not outvoted by the title alone": (
        [made("n", "Erratum: Tin", 2022, update_to=link("a"))],
        [("a", "retracted", "n", "publisher")],
    ),
    "not outvoted by Retraction Watch alone": (
        [made("a", "Tin", updated_by=link("n") + watched("n", "correction"))],
        [("a", "retracted", "n", "publisher")],
    ),
    "titled a correction, but both say retraction": (
        [made("n", "Correction: Tin", 2022, update_to=link("a") + watched("a"))],
        [("a", "retracted", "n", "publisher retraction-watch")],
    ),
    "typed as an addendum": (
        [made("n", "Withdrawn: Tin", 2022, update_to=link("a", "addendum"))],
        [("a", "withdrawn", "n", "publisher title")],
    ),
    "typed as an addendum, with the label and the work's title": (
        [made("a", "Tin", updated_by=link("n", "addendum")), made("n", "WITHDRAWN: Tin", 2022)],
        [("a", "withdrawn", "n", "publisher title")],
    ),
    "typed as a new edition": (
        [made("n", "Retractación: Estaño", 2022, update_to=link("a", "new_edition"))],
        [("a", "retracted", "n", "publisher title")],
    ),
    "a true addendum": ([made("n", "Addendum: Tin", 2022, update_to=link("a", "addendum"))], []),
    "a withdrawn new version": (
        [made("a", "Tin"), made("n", "WITHDRAWN: Tin", 2022, update_to=link("a", "new_version"))],
        [("n", "withdrawn", None, "title")],
    ),
    "reversed by Retraction Watch": (
        [made("a", "RETRACTED ARTICLE: Lead", update_to=watched("n")), made("n", NOTE, 2022)],
        [("a", "retracted", "n", "retraction-watch title")],
    ),
    "reversed by Retraction Watch, seen from the notice": (
        [made("n", NOTE, 2022, updated_by=watched("a"))],
        [("a", "retracted", "n", "retraction-watch title")],
    ),
    "a work that was retitled as its notice": (
        [made("a", "Notice of Retraction: Lead", updated_by=watched("n"))],
        [("a", "retracted", "n", "retraction-watch")],
    ),
    "alias": (
        [made("a", "Gold", aliases=["10.5555/old"]), made("n", NOTE, 2022, update_to=link("old"))],
        [("a", "retracted", "n", "publisher")],
    ),
    "tail": (
        [made("a", "Gold"), made("n", NOTE, 2022, update_to=link("a/abstract."))],
        [("a", "retracted", "n", "publisher")],
    ),
    "registered with its tail": (
        [made("a", "Gold"), made("a.", "Moss"), made("n", NOTE, 2022, update_to=link("a."))],
        [("a.", "retracted", "n", "publisher")],
    ),
}


def in_case(value, number):
    """Cases share a warehouse, each under a prefix of its own."""
    if isinstance(value, dict):
        return {key: in_case(inner, number) for key, inner in value.items()}
    if isinstance(value, list):
        return [in_case(inner, number) for inner in value]
    return value.replace("10.5555/", f"10.{6000 + number}/") if isinstance(value, str) else value


@pytest.fixture(scope="module")
def db():
    return warehouse_of(
        *(w for n, (works, _) in enumerate(CASES.values()) for w in in_case(works, n))
    )


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_signals(db, name):
    found = rows(
        db,
        f"""SELECT doi[9:], status, notice_doi[9:], array_to_string(sources, ' ') FROM retractions
        WHERE doi LIKE '10.{6000 + list(CASES).index(name)}/%' ORDER BY doi""",
    )
    assert found == CASES[name][1]


def test_each_change_has_its_own_date():
    parts = changes(
        *(("date", "1 May 2020"), ("type", "Correction"), ("details", "A figure.")),
        *(("date", "14 June 2022"), ("type", "Expression of Concern")),
    )
    db = warehouse_of(made("a", "Zinc", assertion=parts))
    assert rows(db, "SELECT status, event_date FROM retractions") == [
        ("concern", date(2022, 6, 14))
    ]


def test_an_impossible_date_does_not_date_a_retraction():
    db = warehouse_of(made("a", "Zinc", updated_by=link("n", day="0201-03-01") + link("m")))
    assert rows(db, "SELECT event_date FROM retractions") == [(date(2022, 3, 1),)]


TAILS = (
    *(
        ".",
        ",",
        ";",
        ").",
        "]",
        "/",
        "/abstract",
        "/full",
        "/pdf",
        ".pdf",
        "/full.",
        ".PMID:900001",
    ),
    *(
        ";PMID: 9",
        "(2015)",
        " (2015).",
        "[2015]",
        ".http://example.org/1",
        "https://doi.org/10.5555/x",
    ),
)


def test_tails_go_where_the_warehouse_knows_the_doi_without():
    t, watched = "10.5555/t(1)", "10.5555/watched"
    db = warehouse_of(
        work(t, updated_by=link("n"), reference=cites(t, f"{t}.")),
        work("10.5555/stop"),
        work("10.5555/stop."),
        *(work(f"10.5555/c{n}", reference=cites(t + tail)) for n, tail in enumerate(TAILS)),
        work("10.5555/both", reference=cites(t, f"{t}.", f"{watched}/full")),
        work(
            "10.5555/keep",
            reference=cites("10.5555/stop.", "10.5555/stop./pdf", f"{t}.s1", "10.5555/x."),
        ),
        retraction_rows=[watch_row(1, watched), watch_row(2, "10.5555/c0;")],
    )
    retracted = sorted(
        [
            ("10.5555/both", t),
            ("10.5555/both", watched),
            *((f"10.5555/c{n}", t) for n in range(len(TAILS))),
        ]
    )
    kept = [("10.5555/keep", doi) for doi in ("10.5555/stop.", f"{t}.s1", "10.5555/x.")]
    assert rows(db, "SELECT citing_doi, cited_doi FROM citations ORDER BY ALL") == retracted + kept
    assert rows(db, "SELECT citing_doi, cited_doi FROM cites_retracted ORDER BY ALL") == retracted
    assert rows(db, "SELECT doi FROM retractions ORDER BY doi") == [
        ("10.5555/c0",),
        (t,),
        (watched,),
    ]
    assert rows(db, f"SELECT max(times_listed) FROM citations WHERE cited_doi = '{t}'") == [(2,)]
    assert rows(db, f"SELECT count(*) FROM work_references WHERE doi = '{t}'") == [(2,)]
