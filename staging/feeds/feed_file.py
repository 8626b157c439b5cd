"""Adding feeds to crossduck.toml and taking them out."""

import re
import time

import msgspec

from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.core.settings import Feed, read_settings
from crossduck.core.settings_file import add_table, editing, remove_table, require_new_name
from crossduck.staging.feeds import feed_runs
from crossduck.staging.feeds.definition import chosen_feeds, slice_of


def add_feed(home: Home, name: str, feed: Feed) -> None:
    values = {key: value for key, value in msgspec.structs.asdict(feed).items() if value}
    require_new_name(home, "feed", name, ())
    for key, value in values.items():
        # A condition may run over several lines.
        text = re.sub(r"\s", "", value) if key == "where" else "".join(value)
        if re.search("[\x00-\x1f\x7f\ud800-\udfff]", text):
            flag = key.replace("_", "-")
            raise UsageError(f"--{flag} holds a line break or another unprintable. Take it out.")
    if slice_of(feed).span.start > time.time() + 86_400:
        raise UsageError("The feed starts in the future, so it would stay empty. Correct the date.")
    if feed.where:
        from crossduck.warehouse.where.in_shards import check_where

        check_where(home, feed.where)
    with editing(home):
        require_new_name(home, "feed", name, read_settings(home).feeds)
        add_table(home, "feeds", name, values)
        feed_runs.note_added(home, name)


def remove_feed(home: Home, name: str) -> None:
    chosen_feeds(read_settings(home), [name])
    with editing(home):
        remove_table(home, "feeds", name)
        feed_runs.note_removed(home, name)
