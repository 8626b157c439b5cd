from datetime import UTC, datetime

import pytest

from crossduck.core.errors import UsageError
from crossduck.flows.scheduling.cron import next_due
from tests.support.common import run_cli

SUNDAY = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cron", "due"),
    [
        ("0 0 * * *", "03-02 00:00:00"),
        ("@Daily", "03-02 00:00:00"),
        ("30 0 6 * * *", "03-01 06:00:30"),
        ("30 0 6 * * * 2026", "03-01 06:00:30"),
        ("0 0 * * L5", "03-27 00:00:00"),
        ("0 0 L * *", "03-31 00:00:00"),
        # Other parsers read these as five o'clock, and as Mondays with an odd date.
        ("0 5-5 * * *", "03-01 01:00:00"),
        ("0 0 */2 * 1", "03-02 00:00:00"),
    ],
)
def test_a_schedule_is_due_when_prefect_would_run_it(cron, due):
    assert f"{next_due(cron, SUNDAY):%m-%d %H:%M:%S}" == due


@pytest.mark.parametrize("cron", ["daily", " ", "0 0 30 2 *", "0 0 * * 5L", "0 0 LW * *"])
def test_a_schedule_that_prefect_cannot_follow_is_refused(cron):
    with pytest.raises(UsageError, match="no cron"):
        next_due(cron, SUNDAY)


@pytest.mark.slow
def test_a_feed_with_such_a_schedule_is_not_added(home):
    done = run_cli(home, "feed", "add", "x", "--since", "2026", "--cron", "0 0 LW * *")
    assert (done.returncode, "no cron" in done.stderr) == (2, True)
    assert not home.settings_file.exists()
