"""A feed's schedule, as Prefect reads it."""

import asyncio
from datetime import UTC, datetime, timedelta

from crossduck.core.errors import UsageError
from crossduck.flows.runtime.quiet import import_prefect


def prefect_cron(cron: str) -> str:
    """A field of seconds stands first in a feed's schedule, and sixth in Prefect's."""
    fields = cron.split()
    return " ".join([*fields[1:6], fields[0], *fields[6:]] if len(fields) > 5 else fields)


def next_due(cron: str, after: datetime) -> datetime:
    import_prefect()
    from prefect.server.schemas.schedules import CronSchedule

    start = after.astimezone(UTC).replace(microsecond=0) + timedelta(seconds=1)
    try:
        schedule = CronSchedule(cron=prefect_cron(cron), timezone="UTC")
        return asyncio.run(schedule.get_dates(n=1, start=start))[0]
    except (ValueError, IndexError):
        raise UsageError(
            f"{cron!r} is no cron schedule that Prefect can follow, or it never comes. "
            "Give minute, hour, day, month and weekday in UTC, such as '0 5 * * *'."
        ) from None
