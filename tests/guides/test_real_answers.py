"""The guides' questions on real works, against plain Python on the raw records."""

import gzip
import json
import re

import pytest

import crossduck
from crossduck.core.home import Home
from tests.guides.reader import Reader
from tests.support.common import latest_real_records, query, write_lines, year_of

pytestmark = pytest.mark.real_data

LEEDS, NSF = "https://ror.org/024mrxd33", "10.13039/100000001"


@pytest.fixture(scope="module")
def records(real_data):
    wanted = re.compile("Leeds|NSF|National Science Foundation|[Gg]raphene")
    latest = latest_real_records(real_data)
    return {doi: each for doi, each in latest.items() if wanted.search(json.dumps(each))}


@pytest.fixture(scope="module")
def home(records, real_data, tmp_path_factory, prefect_server):
    folder = tmp_path_factory.mktemp("real-answers")
    registry = json.loads(
        gzip.decompress((real_data / "organisations/ror-v2.json.gz").read_bytes())
    )
    near = [each for each in registry if re.search("Leeds|021nxhr62", str(each))]
    (folder / "ror.json").write_text(json.dumps(near))
    works = write_lines(folder / "works.jsonl", records.values())
    paths = [works, folder / "ror.json", real_data / "funder-responses.jsonl"]
    crossduck.load(paths, home=folder / "home")
    return Home(folder / "home")


@pytest.fixture
def reading(home, tmp_path):
    (tmp_path / "empty").mkdir()
    return lambda guide, us: Reader(guide, tmp_path / "empty", US=us, CROSSDUCK_HOME=str(home.root))


def licences(records):
    """How many there are, how many are open, and how many are unknown, as the guides print them."""
    deposited = [str(each.get("license") or "") for each in records]
    open_ = sum("creativecommons.org" in each for each in deposited)
    return [str(len(deposited)), str(open_), str(deposited.count(""))]


def test_a_university_has_the_works_that_it_wrote_and_not_those_that_it_edited(records, reading):
    def is_ours(record, role):
        places = [each.get("affiliation") for each in record.get(role, [])]
        return re.search(f"University of Leeds|Leeds University|{LEEDS}", str(places))

    ours = [each for each in records.values() if is_ours(each, "author")]
    assert any(is_ours(each, "editor") and each not in ours for each in records.values())
    assert reading("research-office", LEEDS).answer("AS unknown") == [
        [str(year), *licences([each for each in ours if year_of(each) == year])]
        for year in sorted(set(map(year_of, ours)))
    ]


def test_a_funder_joins_its_list_as_it_stands(records, reading):
    numbers = ["ACI-1053575", "DGE 1144152", "DMR-1121053", "0960316", "EAR-9999999"]
    reader = reading("funder", NSF)
    listed = "".join(f"{number},Any\n" for number in numbers)
    (reader.folder / "awards.csv").write_text(f"number,programme\n{listed}")

    def credits(record, number):
        awards = [award for funder in record.get("funder", []) for award in funder.get("award", [])]
        return any(number[-7:] in re.sub(r"\W", "", award) for award in awards)

    expected = {
        number: licences([each for each in records.values() if credits(each, number)])
        for number in numbers
    }
    assert {row[1]: row[2:] for row in reader.answer("AS works")} == expected
    assert int(expected["ACI-1053575"][0]) > 1


def test_a_phrase_is_found_where_its_words_stand_together(records, home):
    def holds(record, pattern):
        texts = [*record.get("title", [])[:1], record.get("abstract", "")]
        return any(re.search(pattern, text, re.IGNORECASE) for text in texts)

    found = {doi for (doi,) in query(home, "SELECT doi FROM search(?)", '"graphene oxide"')}
    assert found == {doi for doi, each in records.items() if holds(each, r"\bgraphene\W+oxide\b")}
    assert 0 < len(found) < sum(holds(each, r"\bgraphene\b") for each in records.values())
