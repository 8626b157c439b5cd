import duckdb
import pytest

from tests.support.analytics import rows, warehouse_of
from tests.support.common import work

NSF = {"DOI": "10.13039/100000001"}
NIH = {"name": "National Institutes of Health"}
OTHER = {"name": "Marsh Research Fund"}
# A funder, and the spellings of each key.
KEYS = [
    (
        NSF,
        {
            "1033451": "1033451|CBET-1033451|#CBET 1033451|NSF CAREER Grant No. CBET\u201310-33451"
            "|cbet1033451 (MRSEC)|1,033,451|Award #1033451.",
            "1033452": "CBET-1033452",
            "0953330": "DMR-0953330|953330",
            "114747": "114747",
            "DESC1033451": "DE-SC1033451",
            "BK1033451": "BK1033451",
        },
    ),
    ({"name": "Division of Chemistry"}, {"0821254": "CHE-0821254|0821254"}),
    (
        NIH,
        {
            "GM012345": "R01GM012345|5R01GM012345-03|1 R01 GM12345-01A1|NIH RO1-GM-12345"
            "|3R01GM012345-04S1|GM12345|NIGMS GM-012345-02|R37 GM012345|K99/R00 GM012345",
            "CA012345": "R01 CA012345",
            "TR001082": "2UL1 TR001082-04|NIH UL1TR001082",
            "HL007507": "T32HL007507|HL007507|HL-07507|T32 HL7507",
            "ZIAHL007507": "1ZIAHL007507-02|Z01 HL007507",
        },
    ),
    (
        {"name": "U.S. Department of Energy"},
        {
            "DEAC02-05CH11231": "DE-AC02-05CH11231|DOE DEAC0205CH11231|AC02-05-CH11231",
            "DESC0011461": "DE-SC-0011461|SC0011461",
            "DEAR0011461": "DE-AR0011461",
        },
    ),
    ({"name": "ONR"}, {"N000140910352": "N00014-09-1-0352|ONR N000140910352"}),
    ({"name": "NSFC"}, {"61202369": "NSFC-61202369|No.61202369", "U1804263": "U1804263"}),
    ({"name": "JSPS"}, {"15H05477": "JP15H05477|KAKENHI (15H05477)"}),
    (
        {"name": "European Research Council"},
        {
            "310886": "ERC-2012-StG-310886-HISTFUNC|grant agreement no. 310886",
            "101004825": "H2020 101004825",
            "FEDER310886": "FEDER-310886",
        },
    ),
    (
        {"DOI": "10.13039/100010661"},
        {
            "871203": "REEFWISE 871203|871203-REEF4ALL|PIRSES-GA-2012-871203|871 203|871203-2"
            "|Marie Skłodowska-Curie grant agreement No 871203|H2020-MSCA-ITN-2019-871203"
            "|3D-REEF (FP7/2007-2013) GA871203",
            "101004825": "SOLAR2CHEM 101004825",
            "871203-764318": "871203/764318",
            "PID2020-114532GBI00": "PID2020-114532GB-I00",
            "RYC2019-027607I": "RYC2019-027607-I",
        },
    ),
    ({"DOI": "10.13039/501100008530"}, {"ZW871203": "ZW 871203"}),
    ({"name": "Wellcome"}, {"102845": "WT102845/Z/13/Z|102845", "102845A13Z": "102845/A/13/Z"}),
    (
        {"name": "EPSRC"},
        {"EPI021795": "EP/I021795|EPSRC EP/I021795/1", "EPI021795-2": "EP/I021795/2"},
    ),
    ({"name": "DFG"}, {"HA63-12-1": "DFG HA 63/12-1|Ha63/12-1", "HA631-2-1": "HA 631/2-1"}),
    ({"name": "NRF"}, {"2017R1C1B1003665": "NRF-2017R1C1B1003665|2017R1C1B1003665"}),
    ({"name": "ANR"}, {"ANR17CE09-0021": "ANR-17-CE09-0021|17-CE09-0021"}),
    ({"name": "CNPq"}, {"305200-2018-6": "CNPq 305200/2018-6|305200/2018-6"}),
    ({"name": "FAPESP"}, {"16-50307-3": "Process 2016/50307-3|#16/50307-3"}),
    (
        OTHER,
        {
            "AB1234567": "AB-1234567|ab 1234567|Grant No. AB1234567|#AB_1234567",
            "ABC1234567": "ABC-1234567",
            "1234567": "1234567|No 1234567",
            "CA12345-01": "CA12345-01",
            "CA12345-02": "CA12345-02",
            "NO428-14": "NO 428/14",
            "甲7": "甲-7",
        },
    ),
]
FIELDS = {
    "70011234, 70015678 and 70019012": ["70011234", "70015678", "70019012"],
    "AB-1;AB-2": ["AB-1", "AB-2"],
    "18K05657, 15H05779, and 20H00421": ["15H05779", "18K05657", "20H00421"],
    "51501005\uff0c51625101、11674008": ["11674008", "51501005", "51625101"],
    "X-1333454\xa0AND\xa01563379 & Y123": ["1563379", "X-1333454", "Y123"],
    "1427389 / 2052443/2139882": ["1427389", "2052443", "2139882"],
    "R01GM123456 P50 AA011999": ["P50 AA011999", "R01GM123456"],
    "0833612, 0833612,": ["0833612"],
    "2013/17062-9; 2016/10306-8": ["2013/17062-9", "2016/10306-8"],
    "Ho 443/19-1,2,3 and Ro 2431/3-1": ["Ho 443/19-1,2,3", "Ro 2431/3-1"],
    **{
        whole: [whole]
        for whole in (
            "MRF 12,5/B",
            "1,519,686",
            "130,000 CAD",
            "AB-123, 2019",
            "Grant 12345, Phase 2",
            "401317/2016-1",
            "S&AS-1723869",
            "Drug Safety and Effectiveness",
        )
    },
}
SPELLINGS = [
    (funder, spelling, key)
    for funder, keys in KEYS
    for key, spellings in keys.items()
    for spelling in spellings.split("|")
]


def funded(name, funder, *awards):
    return work(f"10.5555/{name}", funder=[funder | {"award": list(awards)}])


@pytest.mark.slow
def test_spellings_of_one_award_share_a_key_and_other_awards_do_not():
    db = warehouse_of(*(funded(f"{n:03}", *case[:2]) for n, case in enumerate(SPELLINGS)))
    keys = [key for (key,) in rows(db, "SELECT award_key FROM funding ORDER BY doi")]
    assert list(zip((case[1] for case in SPELLINGS), keys, strict=True)) == [
        case[1:] for case in SPELLINGS
    ]
    differing = (
        "FROM funding WHERE award_key <> award_key(coalesce(funder_doi, funder_name), award)"
    )
    assert rows(db, differing) == []


@pytest.fixture(scope="module")
def fields():
    db = warehouse_of(*(funded(number, OTHER, field) for number, field in enumerate(FIELDS)))
    query = """
        SELECT deposited.award, list(funding.award ORDER BY funding.award)
        FROM funding JOIN work_awards AS deposited USING (doi) GROUP BY 1"""
    return dict(rows(db, query))


@pytest.mark.parametrize("field", FIELDS)
def test_a_field_gives_a_row_for_each_complete_number(fields, field):
    assert fields[field] == FIELDS[field]


def test_a_work_that_spells_an_award_twice_has_it_once():
    db = warehouse_of(funded("a", NSF, "CBET-1033451 and CBET-0829026", "1033451"))
    assert rows(db, "SELECT award_key FROM funding ORDER BY 1") == [("0829026",), ("1033451",)]


def test_a_funder_joins_its_own_list_as_it_stands(tmp_path):
    file = tmp_path / "w.duckdb"
    warehouse_of(funded("a", NSF, "1053575", "DMR-0953330"), db=duckdb.connect(file)).close()
    db = duckdb.connect()
    db.execute(f"ATTACH '{file}' AS crossref (READ_ONLY)")
    for listed in ("' ACI-1053575 '", "1053575", "1053575.0", "953330"):
        joined = f"""
            SELECT doi FROM (SELECT {listed} AS number) JOIN crossref.funding
            ON award_key = crossref.award_key('https://doi.org/{NSF["DOI"]}', number)"""
        assert rows(db, joined) == [("10.5555/a",)]
    nothing = "SELECT crossref.award_key(NULL, 'N/A'), crossref.award_key(NULL, NULL)"
    assert rows(db, nothing) == [(None, None)]


def test_a_huge_field_takes_memory_in_proportion_to_its_size():
    field = ", ".join(str(1_000_000 + n) for n in range(14_000))
    db = warehouse_of(funded("a", {"name": "NSF " * 30_000}, field, "," * 120_000))
    db.execute("SET memory_limit = '200MB'; SET temp_directory = ''; SET threads = 1")
    assert rows(db, "SELECT count(award_key), min(funder_doi) FROM funding") == [
        (14_000, NSF["DOI"])
    ]
