from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support.analytics import licence, rows, warehouse_of
from tests.support.common import work

CC, TERMS = "https://creativecommons.org/licenses/", "https://example.org/terms"
BY, NC = CC + "by/4.0/", CC + "by-nc/4.0/"
ZERO = "https://creativecommons.org/publicdomain/zero/1.0/"
EARLY, LATE, FUTURE = date(2020, 1, 1), date(2022, 1, 1), date(2099, 1, 1)
ADDRESSES = {
    "http://creativecommons.org/licenses/by/2.0/uk/legalcode": "cc-by",
    "Http://www.CreativeCommons.org/license/by-nc/4.0.": "cc-by-nc",
    "creativecommons.org/licenses/by-ncsa/4.0/deed.es": "cc-by-nc-sa",
    CC + "by-nd-nc/1.0": "cc-by-nc-nd",
    CC + "by-nd/3.0/de": "cc-by-nd",
    CC + "by-sa": "cc-by-sa",
    ZERO: "cc0",
    "https://creativecommons.org/publicdomain/mark/1.0/": "public-domain",
    "https://opensource.org/licenses/MIT": "other-open",
    "https://opensource.org/license/mit": "other-open",
    "https://spdx.org/licenses/Apache-2.0.html": "other-open",
    CC + "by/NC-ND 4.0/": "cc-by-nc-nd",
    CC + "by/NC-ND%204.0/": "cc-by-nc-nd",
    CC + "by_nc/4.0": "cc-by-nc",
    CC + "by%E2%80%93nc%E2%80%93sa/4.0": "cc-by-nc-sa",
    CC + "BY\u2010ND/4.0": "cc-by-nd",
    CC + "by/4.0/nc": "cc-by-nc",
    CC + "by/4.0-NonCommercial": "cc-by-nc",
    CC + "by-nc4.0": "cc-by-nc",
    CC + "ccbync/4.0": "cc-by-nc",
    CC + "by-nc-nd/4.0/), which permits use": "cc-by-nc-nd",
    CC + "by/4.0/?ref=chooser-v1": "cc-by",
    CC + "by/3.0/igo/deed.zh-hans": "cc-by",
    "http://https://creativecommon.org//licences/by/4.0/)": "cc-by",
    "https://creativecommons-org.proxy.example.edu/licenses/by-sa/4.0/": "cc-by-sa",
    "https://creativecommons.org/share-your-work/public-domain/cc0/": "cc0",
    "https://spdx.org/licenses/CC0-1.0": "cc0",
    "http://pubs.acs.org/page/policy/authorchoice_ccby_termsofuse.html": "cc-by",
    "http://pubs.acs.org/page/policy/authorchoice_ccbyncnd_termsofuse.html": "cc-by-nc-nd",
    "https://doi.org/10.1364/OA_License_v2#CCBY": "cc-by",
    "https://doi.org/10.1364/OA_License_v2#CCBY-NC": "cc-by-nc",
    "https://press.example.edu.sa/cc-by-4.0": "cc-by",
    "https://example.org/creative-commons-attribution-sharealike-licence": "cc-by-sa",
    "https://example.org/non-commercial/cc-by": "cc-by-nc",
    "CC BY-NC 4.0": "cc-by-nc",
    CC + "by-cn/4.0/": "publisher",
    CC + "by/xy/4.0/": "publisher",
    CC + "by/4.0/research-only": "publisher",
    CC + "by-nc-na/4.0/": "publisher",
    "https://example.org/cc-by-nx": "publisher",
    "https://example.org/non-cc-by-terms": "publisher",
    "https://example.org/accby/12cc0ab": "publisher",
    "https://journals.asm.org/non-commercial-tdm-license": "publisher",
    "https://example.org/non-commercial-no-derivatives": "publisher",
    "http://pubs.acs.org/page/policy/authorchoice_termsofuse.html": "publisher",
    "https://doi.org/10.1364/OA_License_v2#VOR-OA": "publisher",
    CC: "publisher",
    "https://www.elsevier.com/open-access/userlicense/1.0/": "publisher",
    "https://example.org/not/creativecommons.org/licenses/by/4.0": "publisher",
}
# The licences of a work; its license, content_version, open_from and is_open.
CHOICES = [
    ([(TERMS, "vor", EARLY)], ("publisher", "vor", None, False)),
    ([(TERMS, "vor", EARLY), (NC, "am", LATE)], ("cc-by-nc", "am", LATE, True)),
    ([(TERMS, "vor", EARLY), (NC, "am", FUTURE)], ("cc-by-nc", "am", FUTURE, False)),
    ([(BY, "vor", FUTURE), (NC, "am", EARLY)], ("cc-by-nc", "am", EARLY, True)),
    ([(BY, "am", EARLY), (NC, "vor", LATE)], ("cc-by-nc", "vor", LATE, True)),
    ([(BY, "tdm", EARLY), (BY, "unspecified", LATE)], ("cc-by", "unspecified", LATE, True)),
    ([(ZERO, "vor", LATE), (NC, "vor", LATE), (BY, "vor", LATE)], ("cc-by", "vor", LATE, True)),
]


def answers(columns, *licence_lists):
    db = warehouse_of(
        *(
            work(f"10.5555/{number:02}", license=[licence(*each) for each in licences])
            for number, licences in enumerate(licence_lists)
        ),
        work("10.5555/no-licence"),
    )
    db.execute("SET TimeZone = 'Pacific/Pago_Pago'")
    return rows(db, f"SELECT {columns} FROM open_access ORDER BY doi")


def test_addresses_become_licence_names():
    named = answers("license", *([(url, "vor")] for url in ADDRESSES))
    assert dict(zip(ADDRESSES, (name for (name,) in named), strict=True)) == ADDRESSES


def test_a_work_has_its_most_open_licence():
    licences, expected = zip(*CHOICES, strict=True)
    assert answers("license, content_version, open_from, is_open", *licences) == list(expected)


@pytest.mark.parametrize(("days", "is_open"), [(0, True), (2, False)])
@pytest.mark.slow
def test_a_licence_opens_on_its_day(days, is_open):
    day = datetime.now(UTC).date() + timedelta(days)
    assert answers("is_open", [(BY, "vor", day)]) == [(is_open,)]


@pytest.mark.slow
def test_the_embargo_is_known_whichever_licence_is_the_most_open():
    assert answers(
        "accepted_license, accepted_from",
        [(BY, "vor", EARLY), (TERMS, "am", EARLY), (NC, "am", LATE), (BY, "am", FUTURE)],
        [(TERMS, "am", EARLY), (TERMS, "am", LATE)],
        [(BY, "vor", EARLY)],
    ) == [("cc-by-nc", LATE), ("publisher", LATE), (None, None)]
