"""Paging, planning and the proof of completeness, against the stand-in and without a database."""

import json
import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
import zstandard

from crossduck.core.errors import CrossduckError
from crossduck.core.home_lock import home_lock
from crossduck.core.settings import Feed, read_settings
from crossduck.staging.api.background import run_ahead
from crossduck.staging.api.client import CrossrefClient, UnavailableError
from crossduck.staging.api.listing import Lister
from crossduck.staging.feeds import windows
from crossduck.staging.feeds.definition import slice_of
from crossduck.staging.feeds.departures import departed
from crossduck.staging.raw_store import stored_path
from crossduck.warehouse.harvests.feed_progress import BEGINNING, TimeSpan, gaps
from tests.support.standin_api import Answer, failure, ok
from tests.support.standin_index import Document, stamp

START = datetime(2024, 5, 1, 0, 0, 0, 500_000, tzinfo=UTC)
SPAN = TimeSpan(BEGINNING, int(datetime(2025, 1, 1, tzinfo=UTC).timestamp()))


def stock(standin, count, step=timedelta(hours=1)):
    dois = [f"10.5555/{number:05}" for number in range(count)]
    for number, doi in enumerate(dois):
        moment = stamp(START + number * step)
        standin.add({"DOI": doi, "member": "1", "indexed": moment, "created": stamp(START)})
    return dois


@pytest.fixture
def lister(home, standin):
    with home_lock(home), CrossrefClient(read_settings(home)) as client:
        yield lambda rows=3, filter="member:1": Lister(home, client, slice_of(Feed(filter)), rows)


def staged(home, download):
    """The DOIs in the staged files, which is all that the merge will see."""
    found = set()
    for file in download.files:
        with zstandard.open(stored_path(home, file)) as stream:
            message = json.load(stream)["message"]
        found.update(item.get("DOI") for item in message.get("items", [message]))
    return found


def downloaded(lister, span=SPAN, is_settled=True):
    download = windows.download(lister, span, is_settled=is_settled)
    assert download.span == span
    assert all(one.end == next_.start for one, next_ in pairwise(download.windows))
    return download, all(window.is_complete for window in download.windows)


def once_on_a_later_page(standin, change):
    def before_answer(request):
        if request.is_later_page:
            standin.before_answer = lambda request: None
            change()

    standin.before_answer = before_answer


@pytest.mark.parametrize("cursors", ["keyset", "scroll"])
@pytest.mark.parametrize(("on_last", "on_empty"), [(True, True), (True, False), (False, False)])
def test_a_short_page_is_not_the_end(home, standin, lister, cursors, on_last, on_empty):
    dois = stock(standin, 8)
    standin.cursors, standin.page_sizes = cursors, [3, 2, 3]
    standin.token_on_last_page, standin.token_on_empty_page = on_last, on_empty
    download, is_complete = downloaded(lister())
    assert is_complete and staged(home, download) == set(dois)
    assert [len(request.served) for request in standin.requests] == [3, 2, 3] + [0] * on_last


def test_a_shortfall_splits_the_window(home, standin, lister):
    dois = stock(standin, 8)
    standin.lose = lambda request, matches: matches[-1:] if len(matches) > 5 else ()
    download, is_complete = downloaded(lister())
    assert [len(request.served) for request in standin.requests[:4]] == [3, 3, 1, 0]
    assert [(each.expected, each.received) for each in download.windows] == [(4, 4), (4, 4)]
    assert is_complete and staged(home, download) == set(dois)


def test_a_lasting_shortfall_is_narrowed_down(standin, lister):
    dois = stock(standin, 64)
    standin.lose = lambda request, matches: [dois[40]]
    download, _ = downloaded(lister(rows=100))
    (short,) = [window for window in download.windows if not window.is_complete]
    assert (short.expected, short.received) == (1, 0)
    assert short.end - short.start <= 2 * 3600


def test_a_total_that_is_always_wrong_costs_a_bounded_number_of_requests(standin, lister):
    stock(standin, 500)
    standin.lose = lambda request, matches: matches[:1]
    _, is_complete = downloaded(lister(rows=1000))
    assert not is_complete and len(standin.requests) < 80


def test_a_repeated_work_does_not_make_up_for_a_lost_one(standin, lister):
    items = [{"DOI": "10.5555/a"}, {"DOI": "10.5555/A"}]
    standin.fail(ok("work-list", json.dumps({"total-results": 2, "items": items}).encode()))
    download, is_complete = downloaded(lister())
    assert not is_complete and download.received == 1


def test_a_read_work_that_leaves_does_not_hide_a_lost_one(home, standin, lister):
    dois = stock(standin, 8)
    standin.lose = lambda request, matches: [dois[6]] if len(standin.requests) <= 4 else ()
    once_on_a_later_page(standin, lambda: standin.reindex(dois[0]))
    download, is_complete = downloaded(lister())
    assert is_complete and staged(home, download) == set(dois)


def test_a_recent_window_may_grow_during_its_walk(standin, lister):
    stock(standin, 8)
    late = {"DOI": "10.5555/0", "member": "1", "indexed": stamp(START)}
    once_on_a_later_page(standin, lambda: standin.add(late))
    download, is_complete = downloaded(lister(), is_settled=False)
    assert is_complete and [window.expected for window in download.windows] == [8]


def test_a_lost_response_of_a_constant_cursor_is_noticed(home, standin, lister):
    dois = stock(standin, 8)
    standin.cursors = "scroll"
    standin.fail("lose", when=lambda request: request.is_later_page, times=1)
    download, is_complete = downloaded(lister())
    assert is_complete and staged(home, download) == set(dois) and len(download.windows) > 1


def test_an_expired_cursor_is_a_shortfall(home, standin, lister):
    dois = stock(standin, 8)
    expired = failure(404, "resource-failure", "cursor-invalid", "x", "Cursor is invalid")
    standin.fail(expired, when=lambda request: request.is_later_page, times=1)
    download, is_complete = downloaded(lister())
    assert is_complete and staged(home, download) == set(dois)


def test_a_cursor_that_goes_in_a_circle_ends(standin, lister):
    page = {"total-results": 1, "items": [{"DOI": "10.5555/a"}], "next-cursor": "same"}
    standin.fail(ok("work-list", json.dumps(page).encode()))
    assert downloaded(lister())[1] and len(standin.requests) == 4


@pytest.mark.parametrize("answer", [Answer(404), Answer(200, b'{"status":"ok","message":{}}')])
def test_an_answer_that_is_no_list_is_not_an_empty_list(standin, lister, answer):
    standin.fail(answer)
    with pytest.raises(CrossduckError, match="api_url"):
        downloaded(lister())


def test_pages_shrink_until_the_server_can_send_them(home, standin, lister):
    dois = stock(standin, 700)
    standin.too_long_above_rows = 250
    download, is_complete = downloaded(lister(rows=1000))
    assert is_complete and staged(home, download) == set(dois)
    assert [request.outcome for request in standin.requests] == [500, 500] + [200] * 4


@pytest.mark.parametrize("cursors", ["keyset", "scroll"])
@pytest.mark.parametrize("step", [timedelta(hours=1), timedelta()])
@pytest.mark.slow
def test_a_work_that_breaks_the_server_costs_only_itself(home, standin, lister, step, cursors):
    standin.cursors = cursors
    dois = stock(standin, 450, step)
    standin.add({"DOI": "10.5555/00300,x", "member": "1", "indexed": stamp(START + 300 * step)})
    standin.poison = {dois[301]}
    download, is_complete = downloaded(lister(rows=100))
    assert not is_complete
    assert [doi for window in download.windows for doi in window.missing_dois] == [dois[301]]
    assert staged(home, download) == {*dois, "10.5555/00300,x"} - standin.poison


def test_a_server_that_fails_on_everything_is_not_taken_for_a_bad_work(standin, lister):
    stock(standin, 8)
    standin.fail(500)
    with pytest.raises(UnavailableError):
        downloaded(lister())
    assert len(standin.requests) == 3 + 8


def test_works_of_one_second_are_recovered_by_another_order(home, standin, lister):
    dois = stock(standin, 20, step=timedelta())
    standin.lose = lambda request, matches: matches[3:4] if len(matches) > 3 else ()
    download, is_complete = downloaded(lister())
    assert is_complete and staged(home, download) == set(dois)


def test_odd_records_have_arrived_all_the_same(standin, lister):
    stock(standin, 2)
    for number, odd in enumerate([{}, {}, {"DOI": 7}, {"DOI": "10.5555/s", "title": ["\ud83d"]}]):
        standin.documents[number] = Document.of(odd | {"member": "1"}, doi=f"odd{number}")
    download, is_complete = downloaded(lister(rows=10))
    assert is_complete and download.received == 6


@pytest.mark.parametrize("whole_last_second", [True, False])
def test_planned_windows_are_small_and_leave_no_gap(home, standin, lister, whole_last_second):
    dois = stock(standin, 120, step=timedelta(milliseconds=700))
    standin.whole_last_second = whole_last_second
    downloads = [downloaded(lister(50), span)[0] for span in windows.plan(lister(), SPAN, 120, 20)]
    assert gaps(SPAN, [each.span for each in downloads]) == []
    assert max(each.received for each in downloads) <= 22
    assert set().union(*(staged(home, each) for each in downloads)) == set(dois)


def test_a_second_with_more_works_than_a_window_is_one_large_window(standin, lister):
    stock(standin, 30, step=timedelta())
    assert list(windows.plan(lister(), SPAN, 30, 10)) == [SPAN]
    assert len(standin.requests) <= 31


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_under_any_faults_what_is_called_complete_is_complete(home, standin, lister, seed):
    dice = random.Random(seed)
    dois = stock(standin, 60, timedelta(seconds=dice.choice([0, 0.3, 5000])))
    standin.cursors = ["keyset", "scroll"][seed % 2]
    standin.page_sizes = [dice.randint(3, 10) for _ in range(5)]
    standin.lose = lambda request, matches: [doi for doi in matches if dice.random() < 0.02]
    standin.before_answer = lambda _: dice.random() < 0.1 and standin.reindex(dice.choice(dois))
    standin.fail_at_random(0.2, seed)
    download, _ = downloaded(lister(rows=10))
    arrived = staged(home, download)
    for window in filter(lambda window: window.is_complete, download.windows):
        inside = [
            d for d in standin.documents.values() if window.start <= d.indexed // 1000 <= window.end
        ]
        assert {each.doi for each in inside} <= arrived
    assert len(arrived) >= 45


def test_only_works_that_no_longer_match_have_departed(standin, lister):
    dois = stock(standin, 120)
    commas = [f"10.5555/{name},1" for name in ("stays", "left", "alias", "poison")]
    standin.add(*({"DOI": doi, "member": "1", "indexed": stamp(START)} for doi in commas))
    standin.longest_request_line, standin.poison = 600, {commas[3]}
    standin.reindex(dois[0])
    for doi in (dois[70], commas[1]):
        standin.reindex(doi, member="2")
    for doi in (dois[119], commas[2]):
        standin.alias(doi, dois[1])
    assert departed(lister(100), dois + commas) == [dois[70], dois[119], commas[2], commas[1]]


def test_a_doi_that_a_filter_may_misread_is_not_put_in_one(standin, lister):
    odd = ["10.5555/a b", "10.5555/é"]
    standin.add(*({"DOI": doi, "member": "1", "indexed": stamp(START)} for doi in odd))
    assert departed(lister(), odd) == []
    assert not any("doi:" in each.params.get("filter", "") for each in standin.requests)


def test_a_feed_of_dois_is_not_widened_by_the_question(standin, lister):
    first, second, third = stock(standin, 3)
    standin.alias(second, first)
    feed = lister(filter=f"doi:{first},doi:{second}")
    assert departed(feed, [first, second, third]) == [second, third]


def test_running_ahead_is_bounded_and_keeps_results_before_a_failure():
    begun = []

    def jobs():
        for number in range(1, 100):
            begun.append(number)
            yield lambda number=number: number if number != 20 else 1 / 0

    taken = []
    with pytest.raises(ZeroDivisionError):
        for results in run_ahead(jobs(), threads=3, backlog=5):
            taken += results
            assert len(begun) - len(taken) <= 5
    assert sorted(taken) == [number for number in begun if number != 20]
