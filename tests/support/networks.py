"""Networks made straight from a warehouse in memory."""

from crossduck.outputs.network.kinds import KINDS
from crossduck.outputs.network.writing import build_network
from crossduck.outputs.selection.request import Selection
from tests.support.analytics import cites
from tests.support.common import work

ODD_DOI = "10.5555/(sici)<a>#1?'x"


def network_of(db, kind, top=500, **selection):
    return build_network(db.cursor(), KINDS[kind], top, Selection.of(selection))


def two_schools():
    """Works that cite within a school, one that cites both, and one that cites a stray."""

    def classics(school):
        return [
            {
                "DOI": f"10.5555/{school}{n}",
                "author": f"{school.title()}{'abcdefgh'[max(n, 1)]}",
                "year": "1990",
                "article-title": f"On {school}, part {n}",
            }
            for n in range(8)
        ]

    odd = {"DOI": ODD_DOI, "author": "Odd", "year": "2000", "article-title": "Odd \uffff one"}
    return [
        *(
            work(f"10.5555/{s}.{n}", reference=classics(s))
            for s in ("tides", "soils")
            for n in "ab"
        ),
        work("10.5555/both", reference=cites("10.5555/tides0", "10.5555/soils0")),
        work("10.5555/stray", reference=[odd]),
    ]
