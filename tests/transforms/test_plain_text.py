"""Markup, entities, garbled UTF-8 and spacing, in every text column."""

import timeit
from time import process_time

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossduck.transforms.cleaning import clean
from crossduck.transforms.registries.funder_registry import flatten_funders
from crossduck.transforms.registries.retraction_watch import flatten_retractions
from tests.support.analytics import watch_row
from tests.support.common import work
from tests.support.flattening import flattened

N = "\n            "
FORMULAS = {
    "<msup><mn>10</mn><mn>6</mn></msup>": "10^6",
    "<msup><mrow><mn>10</mn></mrow><mrow><mo>−</mo><mn>12</mn></mrow></msup>": "10^−12",
    "<msup><mn>2</mn><mrow><mi>n</mi><mo>+</mo><mn>1</mn></mrow></msup>": "2^(n+1)",
    "<msup><mi>x</mi><mn>2</mn></msup><mi>y</mi>": "x^2 y",
    "<msup><mi>Fe</mi><mrow><mn>3</mn><mo>+</mo></mrow></msup>": "Fe3+",
    "<msubsup><mi>SO</mi><mn>4</mn><mrow><mn>2</mn><mo>−</mo></mrow></msubsup>": "SO4^2−",
    "<msup><mn>90</mn><mo>∘</mo></msup>": "90∘",
    "<msub><mi>H</mi><mn>2</mn></msub><mi>O</mi>": "H2O",
    "<mfrac><mn>1</mn><mn>2</mn></mfrac>": "1/2",
    "<mn>1</mn><mfrac><mn>1</mn><mn>2</mn></mfrac>": "1 1/2",
    "<mfrac><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mrow><mn>2</mn><mi>d</mi></mrow></mfrac>": (
        "(a+b)/(2d)"
    ),
    "<msqrt><mn>2</mn></msqrt>": "√2",
    "<msqrt><mi>x</mi><mo>+</mo><mn>1</mn></msqrt>": "√(x+1)",
    "<mroot><mn>2</mn><mn>3</mn></mroot>": "∛2",
    "<mmultiscripts><mi>C</mi><mprescripts/><none/><mn>14</mn></mmultiscripts>": "14C",
    "<mmultiscripts><mi>He</mi><mrow/><mo>+</mo><mprescripts /><mrow/><mn>3</mn></mmultiscripts>": (
        "3He+"
    ),
    "<msup><mrow/><mn>7</mn></msup><mi>Be</mi>": "7Be",
    '<mi>f</mi><mfenced open="[" close="]"><mi>a</mi><mi>b</mi></mfenced>': "f[a,b]",
    f"{N}<mi>a</mi>{N}<mo><</mo>{N}<mi>b</mi>{N}": "a<b",
    "<semantics><mi>x</mi><annotation>{x}</annotation></semantics>": "x",
    "<msup><mn>10</mn><mn>6</mn>": "10^6",
}
TEXTS = {
    f"Cheap CO{N}<sub>2</sub>{N}capture": "Cheap CO2 capture",
    f"Ca{N}<jats:sup>2+</jats:sup>{N}-binding (Fe{N}<sup>3+</sup>{N})": "Ca2+-binding (Fe3+)",
    f"Al{N}<sub>2</sub>{N}O{N}<sub>3</sub>{N}In H{N}<sub>2</sub>{N}O": "Al2O3 In H2O",
    f"at 10{N}<sup>6</sup>{N}K and 10{N}<sup>12</sup>{N}W": "at 10^6 K and 10^12 W",
    f"A novel{N}<sup>133</sup>{N}Xe scan": "A novel 133Xe scan",
    f"clams ({N}<i>Tridacna</i>{N}) and{N}<i>Salix</i>{N}.": "clams (Tridacna) and Salix.",
    "SO<sub>4</sub><sup>2−</sup> in 2<sup>n</sup> steps": "SO4^2− in 2^n steps",
    "of<i>Salmonella enterica</i>from ponds": "of Salmonella enterica from ponds",
    "Embryonic<em>Danio</em>larvae": "Embryonic Danio larvae",
    "Ant,<i>M. bagoti</i>L.": "Ant, M. bagoti L.",
    "The<jats:italic>IGF1R</jats:italic>gene": "The IGF1R gene",
    "gene<i>BRCA1</i>, of<b>Salmonella</b>from": "gene BRCA1, of Salmonella from",
    "un<i>believ</i>able micro<i>RNA</i>": "unbelievable microRNA",
    "the<i>t</i>complex": "the t complex",
    "<b>Results:</b>None of<sup>99</sup>Tc": "Results: None of 99Tc",
    "of<math><mi>β</mi></math>decay, the <math><mi>n</mi></math>th": "of β decay, the nth",
    "MoS<math><msub><mrow/><mn>2</mn></msub></math> films": "MoS2 films",
    "<scp>T</scp>reebase, <i>p</i>H and with <sup>89</sup>Zr": "Treebase, pH and with 89Zr",
    "<i>Eco</i>RI, <i>Hin</i>dIII, <i>lac</i>Z, si<i>RNA</i>": "EcoRI, HindIII, lacZ, siRNA",
    "<i>trans</i>membrane PPAR<i>γ</i>, 1<i>H</i>-indole": "transmembrane PPARγ, 1H-indole",
    "<b>Ran</b>domised in<b>t</b>ervention <scp>L</scp>and": "Randomised intervention Land",
    "<i>Salmonella</i>s and <scp>ATP</scp>ase": "Salmonellas and ATPase",
    "大肠杆菌<i>Escherichia coli</i>的研究": "大肠杆菌Escherichia coli的研究",
    "by <tex-math><?CDATA $\\alpha<b>1$?></tex-math> emission": "by $\\alpha<b>1$ emission",
    "<tex-math><?CDATA $x$?></tex-math><mml:math><mml:mi>x</mml:mi></mml:math>": "x",
    "<tex-math>\\documentclass{minimal}\\begin{document}$$x$$\\end{document}</tex-math>": "$$x$$",
    "Tides &Amp; Sand, CAF&EACUTE; &Lt; R&D;": "Tides & Sand, CAFÉ < R&D;",
    "Ilse\r\n  Marit\tT.\u00a0": "Ilse Marit T.",
    "&NA;": None,
    "&amp;na;": None,
    "Predatorâ\x80\x93prey, BrÃ¼nnelt": "Predator–prey, Brünnelt",
    "Itâ€™s Ã…ngstrÃ¶m": "It’s Ångström",
    "BrÃƒÂ¼nnelt": "Brünnelt",
    "Br&#195;&#188;nnelt": "Brünnelt",
    "UniversitÃ\xa0": "Università",
    "Ð˜Ð²Ð°Ð½Ð¾Ð²": "Иванов",
    "«\u00a0été\u00a0», à\u00a0«\u00a02\u00a0×\u00a03": "« été », à « 2 × 3",
    "LÃ“PEZ, JOSÃ‰": "LÓPEZ, JOSÉ",
    "Female\x96Owned": "Female–Owned",
}
SOUND = (
    "SÃO TOMÉ e a Âncora",
    "IRMÃ E MAÇÃ",
    "„Spaß“ und »Gruß«",
    "L’ÉTÉ… «CAFÉ» “AMANHÃ”",
    "NESTLÉ® 5 Å²",
    "Dvořák, Úštěk, VÝŠKA, píšťala",
)


def cleaned(texts):
    return (
        pl.select(clean.plain_text(pl.lit(pl.Series(texts, dtype=pl.String)))).to_series().to_list()
    )


@pytest.mark.parametrize("prefix", ["", "mml:"])
@pytest.mark.parametrize("formula", FORMULAS)
def test_mathml_keeps_its_meaning(formula, prefix):
    marked = f"<math>{formula}</math>".replace("<m", f"<{prefix}m").replace("</m", f"</{prefix}m")
    assert cleaned([f"At {marked}"]) == [f"At {FORMULAS[formula]}"]


@pytest.mark.parametrize("text", TEXTS)
def test_text(text):
    assert cleaned([text]) == [TEXTS[text]]


@pytest.mark.parametrize("text", SOUND)
def test_sound_text_that_looks_garbled_stays(text):
    assert cleaned([text]) == [text]


PIECES = [
    *("of", "CO", "2", "10", "é", "Ã¼", " ", "\n  ", "\t", "\xa0", "\x00", "(", ")", ".", "<", ">"),
    *("&amp;", "&lt;", "&NA;", "<jats:p>", "</jats:p>", "<i>", "</i>", "<sub>", "</sub>", "<sup>"),
    *("</sup>", "<math>", "</math>", "<mfrac>", "<mi>", "</mi>", "<mprescripts/>", "<br/>"),
]


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.randoms(use_true_random=True))
def test_a_value_is_cleaned_alike_alone_and_among_many(random):
    texts = ["".join(random.choices(PIECES, k=random.randrange(9))) for _ in range(400)]
    assert cleaned(texts) == [clean.plain_string(text) for text in texts]


def test_every_text_column_is_cleaned_and_addresses_are_not():
    dirty, tidy = " <i>S</i>oil &amp;\tBrÃ¼nn", "Soil & Brünn"
    address = "https://example.org/?a&copy;=1"
    named = {"name": dirty, "place": [dirty]}
    record = work(
        "10.5555/a",
        publisher=dirty,
        subject=[dirty],
        author=[{"given": dirty, "family": "&NA;", "affiliation": [named]}],
        funder=[{"name": dirty}],
        event={"name": dirty},
        assertion=[{"value": dirty}],
        project=[{"project-title": [{"title": dirty}]}],
        reference=[{"unstructured": dirty, "journal-title": dirty}],
        link=[{"URL": address}],
    )
    tables, _ = flattened(record)
    expected = {
        "works": {"publisher": tidy},
        "work_subjects": {"subject": tidy},
        "work_contributors": {"given": tidy, "family": None},
        "work_affiliations": {"name": tidy, "places": [tidy]},
        "work_funders": {"name": tidy},
        "work_events": {"name": tidy},
        "work_assertions": {"value": tidy, "value_raw": dirty},
        "work_projects": {"titles": [tidy]},
        "work_references": {"unstructured": tidy, "unstructured_raw": dirty, "journal_title": tidy},
        "work_links": {"url": address},
    }
    assert {
        name: tables[name].select(*row).row(0, named=True) for name, row in expected.items()
    } == expected
    watched = flatten_retractions(
        [watch_row(1, "10.5555/a") | {"Title": dirty, "Institution": f"{dirty};B;"}]
    )
    assert watched.select("title", "institutions").row(0) == (tidy, [tidy, "B"])
    assert flatten_funders([{"id": "100000001", "name": dirty}])["name"].item() == tidy


def test_a_doi_in_a_links_address_is_still_mined():
    reference = {"unstructured": 'Moss. <a href="https://doi.org/10.5555/b1">CrossRef</a>'}
    tables, _ = flattened(work("10.5555/a", reference=[reference]))
    assert tables["work_references"].select("unstructured", "cited_doi").row(0) == (
        "Moss. CrossRef",
        "10.5555/b1",
    )


def test_a_reference_with_only_typeset_or_outer_spaces_is_not_copied():
    references = [{"unstructured": text} for text in ("Li et\xa0al.", "Li et al. ")]
    tables, _ = flattened(work("10.5555/a", reference=references))
    assert tables["work_references"].select("unstructured", "unstructured_raw").rows() == [
        ("Li et\xa0al.", None),
        ("Li et al.", None),
    ]


UNCLOSED = [
    *("{}|<i>a ", "{}|<sub>a</b>", "{}|<!--", "{}|<?a", "{}|<?CDATA ", "{}|<![CDATA["),
    *("<i>{}|\\documentclass", "<i>\\documentclass{}|\\begin{document}", "</math>{}|<tex-math "),
    *("<math><mfenced {}>a</mfenced></math>|a", "<math>{}</math>|<msqrt>aa"),
]


@pytest.mark.parametrize("case", UNCLOSED)
def test_unclosed_markup_takes_time_in_proportion_to_its_size(case):
    frame, unit = case.split("|")

    def seconds(size):
        text = frame.replace("{}", unit * (size // len(unit)))
        return min(
            timeit.repeat(lambda: clean.plain_string(text), timer=process_time, number=1, repeat=2)
        )

    assert seconds(120_000) < 40 * seconds(7_500) + 0.02


def test_an_instruction_may_hold_the_start_of_another():
    assert clean.plain_string('Aim. <?tex note="<?tlsb=-0.1pt>Why"?>To see') == "Aim. To see"


def test_text_under_any_number_of_open_tags_is_kept():
    assert clean.plain_string("<i>a " * 30_000) == " ".join("a" * 30_000)
    assert clean.plain_string(f"<math>{'<mrow>' * 500}a{'</mrow>' * 500}<mi>b</mi></math>") == "ab"
