"""What a network holds, and its files. test_network_pages.py opens them in a browser."""

import json
import random
from collections import Counter
from itertools import combinations

import networkx as nx
import pytest

import crossduck
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.outputs.network import counting, writing
from crossduck.outputs.network.exchange import write_graphml, write_vosviewer
from crossduck.outputs.network.page import write_page
from crossduck.outputs.network.reference_names import commonest, family_name, year_in
from tests.support.analytics import cites, on, warehouse_of
from tests.support.common import run_cli, work
from tests.support.networks import ODD_DOI, network_of, two_schools
from tests.support.ror import author, organization, ror

COUNTRY_OF = {n: ("GB", "FR", "US", "JP")[n % 4] for n in range(1, 10)}


def random_work(n, chance):
    cited = chance.choices([f"10.5555/{k}" for k in range(60)], k=chance.randrange(12))
    places = chance.choices(list(COUNTRY_OF), k=chance.randrange(5))
    funders = chance.choices([f"10.13039/{k}" for k in range(6)], k=chance.randrange(4))
    return work(
        f"10.5555/{n}",
        published=on(2000 + n % 10),
        is_referenced_by_count=chance.randrange(9),
        reference=cites(*cited, "n/a"),
        author=[author(("Somewhere", ror(place)))[0] for place in places],
        editor=author(("Elsewhere", ror(1))),
        funder=[{"DOI": doi, "name": f"Fund {doi[-1]}", "award": ["1", "2"]} for doi in funders],
    )


_CHANCE = random.Random(7)
WORKS = [random_work(n, _CHANCE) for n in range(40)]


@pytest.fixture(scope="module")
def db():
    places = [organization(n, f"Place {n}", (code, "Town")) for n, code in COUNTRY_OF.items()]
    return warehouse_of(*WORKS, ror=places)


def cited_by(record):
    return {each["DOI"] for each in record["reference"]} - {record["DOI"], "n/a"}


def places_of(record):
    return {each["affiliation"][0]["id"][0]["id"] for each in record["author"]}


MEMBERS = {
    "co-citation": cited_by,
    "institutions": places_of,
    "countries": lambda record: {COUNTRY_OF[int(each[-8:-2])] for each in places_of(record)},
    "funders": lambda record: {each["DOI"] for each in record["funder"]},
}


def weights(network):
    return [(node.id, node.weight) for node in network.nodes]


def strengths(network):
    found = [(frozenset((a, b)), strength) for a, b, strength in network.links_by_id()]
    assert len(dict(found)) == len(found)
    return dict(found)


def first(counts, top):
    return sorted(counts.items(), key=lambda each: (-each[1], each[0]))[:top]


@pytest.mark.parametrize("kind", MEMBERS)
@pytest.mark.parametrize(("top", "since"), [(500, 2000), (3, 2004)])
def test_links_count_the_works_that_two_nodes_share(db, kind, top, since, monkeypatch):
    monkeypatch.setattr(counting, "_BLOCK", 7)
    chosen = [each for each in WORKS if each["published"]["date-parts"][0][0] >= since]
    groups = [MEMBERS[kind](each) for each in chosen]
    kept = dict(first(Counter(member for group in groups for member in group), top))
    network = network_of(db, kind, top, years=f"{since}-")
    assert weights(network) == list(kept.items())
    pairs = (pair for group in groups for pair in combinations(group & kept.keys(), 2))
    assert strengths(network) == Counter(map(frozenset, pairs)) != {}


def test_coupling_counts_shared_references_of_the_most_cited(db):
    lists = {each["DOI"]: cited_by(each) for each in WORKS if cited_by(each)}
    counts = {each["DOI"]: each["is-referenced-by-count"] for each in WORKS if cited_by(each)}
    network = network_of(db, "coupling", 20)
    assert weights(network) == first(counts, 20)
    pairs = combinations(dict(weights(network)), 2)
    shared = {frozenset((a, b)): len(lists[a] & lists[b]) for a, b in pairs}
    assert strengths(network) == {pair: count for pair, count in shared.items() if count}


def test_a_citation_runs_from_the_citing_work_and_stays_within_the_selection(db):
    chosen = {each["DOI"]: each for each in WORKS if each["published"] != on(2000)}
    pairs = {(doi, cited) for doi in chosen for cited in cited_by(chosen[doi]) if cited in chosen}
    cited = Counter(target for _, target in pairs)
    whole = network_of(db, "citation", years="2001-")
    assert sorted(whole.links_by_id()) == sorted((*pair, 1) for pair in pairs)
    assert dict(weights(whole)) == {doi: cited[doi] for pair in pairs for doi in pair}
    cut = network_of(db, "citation", 10, years="2001-")
    kept = dict(weights(cut))
    assert list(kept.values()) == sorted(cited.values(), reverse=True)[:10]
    assert {link[:2] for link in cut.links_by_id()} == {p for p in pairs if kept.keys() >= set(p)}


def test_nodes_have_names(db):
    described = {
        node.id: (node.label, node.title, node.url)
        for kind in ("institutions", "countries", "funders")
        for node in network_of(db, kind).nodes
    }
    assert described[ror(2)] == ("Place 2", "Town", ror(2))
    assert described["GB"] == ("United Kingdom", None, None)
    assert described["10.13039/3"] == ("Fund 3", None, "https://doi.org/10.13039/3")


def test_a_work_is_labelled_by_its_record_or_else_by_its_references():
    text = "Card, David, and Alan B. Krueger. 1994. “Minimum Wages.” AER 84 (4): 772–793."
    spellings = [("HE,", "2013a"), ("Z. He", "2013"), ("Hee", "2012")]
    db = warehouse_of(
        work("10.5555/own", author=[{"family": "Ørsted"}, {"family": "Doe"}], issued=on(1820)),
        work("10.5555/anon", title=["Editorial"], issued=on(2001)),
        *(
            work(
                f"10.5555/{n}",
                reference=[
                    {"DOI": "10.5555/own", "author": "Wrong", "year": "1999"},
                    {"DOI": "10.5555/fields", "author": name, "year": year, "article-title": "T"},
                    {"DOI": "10.5555/text", "unstructured": text},
                    *cites("10.5555/bare", "10.5555/anon"),
                ],
            )
            for n, (name, year) in enumerate(spellings)
        ),
    )
    assert {n.id[8:]: (n.label, n.title) for n in network_of(db, "co-citation").nodes} == {
        "own": ("Ørsted (1820)", "About 10.5555/own"),
        "anon": ("Editorial (2001)", "Editorial"),
        "fields": ("He (2013)", "T"),
        "text": ("Card (1994)", text),
        "bare": ("10.5555/bare", None),
    }


@pytest.mark.parametrize(
    ("text", "name", "year"),
    [
        ("Card D, Krueger AB (1994) Minimum wages. Am Econ Rev 84:1772–1793", "Card", 1994),
        ("[12] D. E. Card and A. B. Krueger, Minimum wages, AER 84, 772 (1994).", "Card", 1994),
        ("David Card and Alan Krueger. 1994b. Wages in 1980-1990.", "Card", 1994),
        ("3. Card DE, Krueger AB. Minimum wages. AER. 1994;84:772.", "Card", 1994),
        ("Card et al., 1994, doi:10.2307/2118030", "Card", 1994),
        ("John Van Reenen, Nick Bloom (2007): Management", "Van Reenen", 2007),
        ("García Márquez, Gabriel. 1967. Cien años de soledad.", "García Márquez", 1967),
        ("Müller-Lyer, F.-C. (1889). Urteilstäuschungen", "Müller-Lyer", 1889),
        ("Иванов И.И., Петров П.П. Физика. М., 2005.", "Иванов", 2005),
        ("World Bank. 2010. World Development Report.", "World Bank", 2010),
        ("———. 1997. “Industry Costs of Equity.”", None, 1997),
        ("A study of the matter at hand in the tropics, 2001", None, 2001),
        ("https://doi.org/10.1000/2001.5", None, None),
    ],
)
def test_the_author_and_year_of_a_reference_in_text(text, name, year):
    assert (family_name(None, text), year_in(text)) == (name, year)


def test_the_author_field_and_the_vote():
    fields = {"LF Katz": "Katz", "W. A. Lewis": "Lewis", "MAS,": "MAS", "CAMPBELL J.": "CAMPBELL"}
    fields |= {"De Loecker": "De Loecker", "Li X": "Li", "———": None}
    assert {field: family_name(field, None) for field in fields} == fields
    assert commonest(["DEMARZO", "DEMARZO", "DeMarzo", "Marzo", "Marzo", None]) == "DeMarzo"


def test_a_huge_paper_makes_pairs_only_among_the_top():
    db = warehouse_of(
        *(
            work(
                f"10.5555/huge{n}",
                reference=cites(*(f"10.5555/{k}" for k in range(20_000))),
                author=[author(("There", ror(k)))[0] for k in range(3000)] if n else [],
            )
            for n in range(2)
        )
    )
    assert list(strengths(network_of(db, "co-citation", 50)).values()) == [2] * (50 * 49 // 2)
    assert list(strengths(network_of(db, "institutions", 50)).values()) == [1] * (50 * 49 // 2)
    assert list(strengths(network_of(db, "coupling")).values()) == [20_000]
    with pytest.raises(CrossduckError, match="over 1,000,000 links"):
        network_of(db, "co-citation", 20_000)


@pytest.mark.parametrize("kind", ["citation", "co-citation"])
def test_the_limit_on_links(db, kind, monkeypatch):
    links = len(network_of(db, kind, 20).links.strengths)
    monkeypatch.setattr(counting, "MOST_LINKS", links)
    network_of(db, kind, 20)
    monkeypatch.setattr(counting, "MOST_LINKS", links - 1)
    with pytest.raises(CrossduckError, match="lower --top"):
        network_of(db, kind, 20)


def test_too_many_nodes_for_a_map_are_still_written_for_other_programs(db, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MOST_LAID_OUT", 10)
    write_page(network_of(db, "co-citation", 10), tmp_path / "map.html")
    network = network_of(db, "co-citation", 11)
    with pytest.raises(CrossduckError, match="this network has 11"):
        write_page(network, tmp_path / "map.html")
    write_vosviewer(network, tmp_path / "map.json")
    items = json.loads((tmp_path / "map.json").read_text())["network"]["items"]
    assert len(items) == 11 and not any("x" in item for item in items)


def test_schools_are_clusters_that_lie_apart_whatever_the_order_of_loading():
    network = network_of(warehouse_of(*two_schools()), "co-citation")
    at = dict(zip((node.id for node in network.nodes), network.positions, strict=True))
    tides, soils = ([at[f"10.5555/{name}{n}"] for n in range(8)] for name in ("tides", "soils"))
    assert {each.cluster for each in tides + soils} == {tides[0].cluster, soils[0].cluster}
    assert tides[0].cluster != soils[0].cluster
    left, right = sorted([each.x for each in school] for school in (tides, soils))
    assert max(left) < min(right)
    assert len({each[:2] for each in network.positions}) == len(at)
    again = network_of(warehouse_of(*two_schools()[::-1]), "co-citation")
    assert (again.nodes, again.positions) == (network.nodes, network.positions)


def test_one_node_without_links_is_still_a_map(db, tmp_path):
    network = network_of(db, "funders", 1)
    write_page(network, tmp_path / "map.html")
    assert "1 node and 0 links" in (tmp_path / "map.html").read_text(encoding="utf-8")


def test_graphml_is_read_back(db, tmp_path):
    for network in (
        network_of(db, "citation"),
        network_of(warehouse_of(*two_schools()), "co-citation"),
    ):
        write_graphml(network, tmp_path / "n.graphml")
        graph = nx.read_graphml(tmp_path / "n.graphml")
        assert graph.is_directed() == network.kind.is_directed
        assert dict(graph.nodes(data="label")) == {node.id: node.label for node in network.nodes}
        assert graph.number_of_edges() == len(network.links.strengths)
        assert all(graph[a][b]["weight"] == strength for a, b, strength in network.links_by_id())
    assert graph.nodes[ODD_DOI].keys() == {
        "label",
        "weight",
        "title",
        "year",
        "url",
        "x",
        "y",
        "cluster",
    }


def test_the_command_writes_and_replaces_only_its_own_file(examples_home, tmp_path):
    file = tmp_path / "new" / "map.JSON"
    done = run_cli(examples_home, "network", file, "--kind", "co-citation", "--top", "12")
    written = json.loads(file.read_text())["network"]
    assert done.stdout == f"Wrote 12 nodes and {len(written['links'])} links to {file}.\n"
    assert len(written["items"]) == 12
    result = crossduck.network(file, kind="co-citation", top=3, home=examples_home.root)
    assert (result.file, result.nodes) == (file, 3)
    file.write_text("mine")
    with pytest.raises(CrossduckError, match="has been changed"):
        crossduck.network(file, kind="co-citation", home=examples_home.root)
    assert (file.read_text(), list(file.parent.iterdir())) == ("mine", [file])


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("n.png", {}, UsageError, r"\.html for a map"),
        ("n.json", {"kind": "authors"}, UsageError, "Choose from: citation, co-citation"),
        ("n.json", {"top": 0}, UsageError, "--top is a number"),
        ("n.json", {"top": 2}, CrossduckError, "VOSviewer needs 3"),
        ("n.html", {"kind": "institutions"}, CrossduckError, "load ROR"),
        ("n.html", {"years": "1900"}, CrossduckError, "No work matches"),
    ],
)
def test_refusals_leave_no_file(examples_home, tmp_path, name, options, error, message):
    with pytest.raises(error, match=message):
        crossduck.network(
            tmp_path / name, home=examples_home.root, **{"kind": "co-citation"} | options
        )
    assert list(tmp_path.iterdir()) == []
