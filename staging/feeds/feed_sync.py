"""One run of one feed: what is left to list, and the loads that it comes to."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial

import msgspec

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log, report_progress
from crossduck.core.settings import Settings
from crossduck.staging.api.background import run_ahead
from crossduck.staging.api.client import CrossrefClient
from crossduck.staging.api.doi_batches import batches
from crossduck.staging.api.listing import Lister
from crossduck.staging.api.slices import api_time
from crossduck.staging.feeds import windows
from crossduck.staging.feeds.definition import slice_of
from crossduck.staging.feeds.departures import departed
from crossduck.staging.feeds.feed_runs import removal_marker
from crossduck.staging.feeds.gaps import describe_gaps, judged, resting, some_of
from crossduck.staging.feeds.pending_downloads import PendingDownloads
from crossduck.staging.feeds.windows import Download
from crossduck.warehouse.harvests.feed_gaps import Shortfall, shortfalls
from crossduck.warehouse.harvests.feed_progress import (
    FeedStep,
    TimeSpan,
    Window,
    finished_spans,
    gaps,
    read_progress,
    still_unseen,
    unseen_dois,
)
from crossduck.warehouse.history.journal_entry import LoadRequest, RawFile
from crossduck.warehouse.storage.access import reading

# An older --full starts over: what it listed then says too little about today.
_FULL_RESUMES_FOR_SECONDS = 5 * 86_400
_WINDOWS_AHEAD = 10
_DEPARTURES_PER_LOAD = 50_000
_NOTABLE_SKEW_SECONDS = 600

# Each load, with the windows that it brings.
Loads = Generator[tuple[LoadRequest, list[TimeSpan]], None, None]
# Runs the download of a window, in one of several threads.
Stage = Callable[[TimeSpan, Callable[[], Download]], Download]


class FeedSync:
    """The caller holds the home's lock, and merges each of loads() before it takes the next."""

    def __init__(
        self,
        home: Home,
        settings: Settings,
        client: CrossrefClient,
        name: str,
        stage: Stage,
        *,
        full: bool,
    ) -> None:
        self._home, self._settings, self._client = home, settings.sync, client
        self._name, self._stage, self._is_full = name, stage, full
        self._wanted = slice_of(settings.feeds[name])
        self._lister = Lister(home, client, self._wanted, settings.sync.page_rows)
        self._started_at = int(time.time())
        self._restarts = self._begins_full = False
        self.pending = PendingDownloads(home, name, f"{self._wanted.definition} full={full}")
        # The windows that have been merged.
        self.windows: list[Window] = []
        self.works_dropped = 0
        # What was short when the run began.
        self._earlier: list[Shortfall] = []

    def loads(self) -> Loads:
        try:
            yield from self._list_what_is_due()
            if self._is_full:
                yield from self._drop_departed()
        finally:
            self._lister.stopped.set()

    def require_complete(self) -> None:
        short = [each for each in self.windows if not (each.is_complete or each.gap_since)]
        if not short:
            return
        missing = [doi for window in short for doi in window.missing_dois]
        raise CrossduckError(
            f"Incomplete: Crossref counts {sum(window.expected for window in short):,} works "
            f"indexed up to {api_time(max(window.end for window in short))} "
            f"in {len(short)} window(s), and delivered {sum(w.received for w in short):,}. "
            + (f"It could not send {some_of(missing)}. " if missing else "")
            + "What arrived is loaded. The checkpoint waits, and the next sync asks again. "
            + f"After {self._settings.gap_after_syncs} such syncs the feed goes on without them."
        )

    def open_gaps(self) -> list[str]:
        if not self._home.database.exists():
            return []
        with reading(self._home) as db:
            return describe_gaps(shortfalls(db, self._name))

    def _list_what_is_due(self) -> Loads:
        due = gaps(self._wanted.span, self._covered())
        ready = []
        for download in self.pending.usable():
            if any(
                gap.start <= download.span.start and download.span.end <= gap.end for gap in due
            ):
                ready.append(download)
            else:
                self.pending.discard(download)
        due = [part for gap in due for part in gaps(gap, (each.span for each in ready))]
        try:
            with closing(self._download(due)) as arrivals:
                for downloads in arrivals:
                    ready += downloads
                    # A small feed is one load; a large one commits as it goes.
                    if 2 * sum(each.received for each in ready) > self._settings.window_works:
                        batch, ready = ready, []
                        yield from self._merge(batch)
                        merged = sum(window.received for window in self.windows)
                        log.info("Feed %s: %s works merged so far.", self._name, f"{merged:,}")
        except CrossduckError:
            if any(each.received for each in ready):
                yield from self._merge(ready)
            raise
        if ready:
            yield from self._merge(ready)

    def _covered(self) -> list[TimeSpan]:
        """What need not be listed again. Also settles whether the feed or a --full begins."""
        self._restarts, self._begins_full = True, self._is_full
        if not self._home.database.exists() or removal_marker(self._home, self._name).exists():
            return []
        with reading(self._home) as db:
            progress = read_progress(db, self._name)
            if progress is None:
                return []
            if progress.definition != self._wanted.definition:
                log.info("Feed %s has been changed, so it is listed from its start.", self._name)
                return []
            self._restarts, self._earlier = False, shortfalls(db, self._name)
            if not self._is_full:
                return finished_spans(db, self._name) + resting(self._earlier, self._settings)
            age = self._started_at - (progress.full_started_at or 0)
            if progress.full_load_id is None or age > _FULL_RESUMES_FOR_SECONDS:
                return []
            self._begins_full = False
            log.info("Feed %s: going on with the --full that was interrupted.", self._name)
            return finished_spans(db, self._name, progress.full_load_id)

    def _download(self, due: list[TimeSpan]) -> Generator[list[Download], None, None]:
        if not due:
            return
        total, crossref_time = self._lister.count(TimeSpan(due[0].start, due[-1].end))
        our_now = int(time.time())
        now = int(crossref_time.timestamp()) if crossref_time else our_now
        if abs(now - our_now) > _NOTABLE_SKEW_SECONDS:
            log.warning(
                "This machine's clock is %d minutes off Crossref's.", abs(now - our_now) / 60
            )
        # Whichever clock is wrong, the earlier one only costs a longer overlap.
        settled_until = min(now, our_now) - round(self._settings.overlap_hours * 3600)
        label, done = f"Downloading {self._name}", 0
        report_progress(label, done, total)
        jobs = self._jobs(due, total, settled_until, now + 1)
        threads = self._client.concurrency
        with closing(
            run_ahead(jobs, threads=threads, backlog=threads + _WINDOWS_AHEAD)
        ) as arrivals:
            for downloads in arrivals:
                done += sum(each.received for each in downloads)
                report_progress(label, done, max(total, done))
                yield downloads

    def _jobs(
        self, due: list[TimeSpan], total: int, settled_until: int, now: int
    ) -> Iterator[Callable[[], Download]]:
        most = self._settings.window_works
        for gap in due:
            settled = TimeSpan(gap.start, min(gap.end, settled_until))
            recent = TimeSpan(max(gap.start, settled_until), min(gap.end, now))
            for span in (settled, recent):
                if span.start < span.end:
                    works = total if total <= most else self._lister.count(span).works
                    for window in windows.plan(self._lister, span, works, most):
                        download = partial(self._download_window, window, span is settled)
                        yield partial(self._stage, window, download)

    def _download_window(self, span: TimeSpan, is_settled: bool) -> Download:
        download = windows.download(self._lister, span, is_settled=is_settled)
        if not self._lister.stopped.is_set():
            self.pending.put(download)
        return download

    def _merge(self, downloads: list[Download]) -> Loads:
        downloads = sorted(downloads, key=lambda each: each.span)
        merged = [
            judged(window, self._earlier, self._settings, self._started_at)
            for each in downloads
            for window in each.windows
        ]
        step = msgspec.structs.replace(
            self._step(),
            windows=merged,
            restarts=self._restarts,
            full="begins" if self._begins_full else None,
        )
        files = [file for each in downloads for file in each.files]
        yield self._request(step, files), [each.span for each in downloads]
        self.windows += merged
        if self._restarts:
            removal_marker(self._home, self._name).unlink(missing_ok=True)
        self._restarts = self._begins_full = False
        for download in downloads:
            self.pending.discard(download)

    def _drop_departed(self) -> Loads:
        if self._begins_full:
            return  # Nothing was listed: the feed starts in the future.
        after, is_last = "", False
        while not is_last:
            with reading(self._home) as db:
                progress = read_progress(db, self._name)
                first = (progress and progress.full_load_id) or 0
                unseen = unseen_dois(db, self._name, first, after, _DEPARTURES_PER_LOAD)
            after, is_last = max(unseen, default=""), len(unseen) < _DEPARTURES_PER_LOAD
            dropped = departed(self._lister, unseen)
            if self._wanted.where and (matching := sorted(set(unseen) - set(dropped))):
                dropped += yield from self._failing_where(matching, first)
            step = msgspec.structs.replace(
                self._step(), dropped_dois=dropped, full="ends" if is_last else None
            )
            yield self._request(step, []), []
            self.works_dropped += len(dropped)

    def _failing_where(
        self, dois: list[str], since_load_id: int
    ) -> Generator[tuple[LoadRequest, list[TimeSpan]], None, list[str]]:
        """Crossref still lists them. Load them by name, and see which the condition leaves out."""
        arrived: set[str] = set()
        files: list[RawFile] = []
        for batch in batches(dois):
            windows.fetch_records(self._lister, batch, arrived, files)
        yield self._request(self._step(), files), []
        with reading(self._home) as db:
            return still_unseen(db, self._name, since_load_id, sorted(arrived))

    def _request(self, step: FeedStep, files: list[RawFile]) -> LoadRequest:
        where = self._wanted.where if files else None
        return LoadRequest("sync", files, where=where, harvest=msgspec.to_builtins(step))

    def _step(self) -> FeedStep:
        wanted = self._wanted
        start, is_plain = wanted.span.start, not self._is_full
        return FeedStep(self._name, wanted.definition, start, self._started_at, is_plain=is_plain)
