"""Where things live inside a home folder."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from crossduck.core.errors import UsageError

DEFAULT_HOME = "crossduck-data"
# DuckDB takes a backslash for a slash, and what follows a question mark for options.
_UNUSABLE = re.compile(r"[?\\\udc80-\udcff]")


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def locate(cls, given: str | os.PathLike[str] | None = None) -> "Home":
        chosen = given or os.environ.get("CROSSDUCK_HOME") or DEFAULT_HOME
        home = cls(Path(os.path.realpath(os.path.expanduser(chosen))))
        for path in (home.root, home.database):
            if _UNUSABLE.search(str(path)):
                raise UsageError(
                    f"DuckDB cannot work in {path}: a path must be UTF-8, without ? or a "
                    "backslash. Choose another --home."
                )
        return home

    @property
    def database(self) -> Path:
        """The file itself. Where its name is a link, DuckDB keeps its log beside the target."""
        return Path(os.path.realpath(self.root / "crossref.duckdb"))

    @property
    def raw(self) -> Path:
        return self.root / "raw"

    @property
    def journal(self) -> Path:
        return self.raw / "journal"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def settings_file(self) -> Path:
        return self.root / "crossduck.toml"

    @property
    def expectations(self) -> Path:
        return self.root / "expectations"

    @property
    def prefect(self) -> Path:
        return self.root / "prefect"

    @property
    def shards(self) -> Path:
        """Finished shards of loads that have not merged yet, kept so that a rerun reuses them."""
        return self.root / "work" / "shards"

    @property
    def lock_file(self) -> Path:
        return self.root / "work" / "lock"

    @property
    def derived_batches(self) -> Path:
        """Finished batches of the derived rows of a write that has not merged yet."""
        return self.root / "work" / "derived"

    @property
    def replay(self) -> Path:
        """The second home of an unfinished rebuild, upgrade or undo."""
        return self.root / "work" / "replay"

    @property
    def scratch(self) -> Path:
        """Temporary files. Emptied whenever a command takes or releases the home's lock."""
        return self.root / "work" / "scratch"

    def raw_size(self) -> int:
        return sum(
            os.path.getsize(os.path.join(folder, name))
            for folder, _, names in os.walk(self.raw)
            for name in names
            if not name.startswith(".")
        )
