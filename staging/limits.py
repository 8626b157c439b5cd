"""The limits on input, and the error for a file that is past one or is damaged."""

from crossduck.core.settings import Limits

FETCH_AGAIN = "download or copy it again"
# For files that the journal vouches for: they kept the limits of their day, whatever those were.
NO_LIMITS = Limits(record_megabytes=2000, nesting=1 << 30, decompression_ratio=1 << 30)


class DamagedError(Exception):
    """The rest of a file or member cannot be read. The reader turns this into a Damage."""

    def __init__(self, reason: str, member: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        # An archive can break while one of its members is being read. None blames the member.
        self.member = member


def record_bytes(limits: Limits) -> int:
    return int(limits.record_megabytes * (1 << 20))


def past_limit(what: str, setting: str) -> str:
    return f"{what}; if the file is sound, raise {setting} under [limits] in crossduck.toml"


def too_large(place: str, limits: Limits) -> DamagedError:
    what = f"the record {place} is larger than the limit of {limits.record_megabytes:g} MB"
    return DamagedError(past_limit(what, "record_megabytes"))


def too_deep(place: str, limits: Limits) -> DamagedError:
    what = f"the record {place} is nested deeper than the limit of {limits.nesting} levels"
    return DamagedError(past_limit(what, "nesting"))
