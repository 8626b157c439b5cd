"""--where before the full decoding: most records are judged, and left out, by a few keys."""

import hashlib
import re
from typing import Any, NamedTuple

import msgspec
import polars as pl

from crossduck.staging.decoding.input_decoding import LOCATION, decode_briefs
from crossduck.staging.files.envelopes import ABSENT, Outline, outline
from crossduck.staging.files.records import Record, Run, each_record
from crossduck.staging.kinds.works import KIND as WORK
from crossduck.staging.shards.needs import Needs, keys_to_decode, outlines_for
from crossduck.transforms.works.flatten import flatten, flatten_some
from crossduck.transforms.works.versions import best_rows, describe_versions, standings
from crossduck.warehouse.merge.frame_filter import matching_dois

_OPENS_WITH_OBJECT = re.compile(rb"\[\s*\{").match
_ONE_OBJECT = msgspec.Raw(b"[{}]")
_ENCODE_LINES = msgspec.json.Encoder().encode_lines
# A record without a DOI is never left out.
_UNJUDGED = Outline()

Located = tuple[str, Record | Run]


class LeftOut(NamedTuple):
    """Works that the condition does not match. They still beat their older versions."""

    key: str
    # Of each record.
    dois: pl.Series
    sources: list[str]
    # The best of each DOI, as a shard's versions.
    versions: pl.DataFrame


class Sieve:
    def __init__(self, where: str, needs: Needs, digest: str) -> None:
        self._where, self._needs, self._digest = where, needs, digest
        self._decoder = outlines_for(needs)
        self._left_out: list[pl.DataFrame] = []
        self.left_out_count = 0

    def sift(self, batch: list[Located]) -> list[Located]:
        """Give the records that have to be decoded in full. The others are noted."""
        records = decode_briefs(
            [self._briefs(found) for _, found in batch], keys_to_decode(self._needs)
        )
        places = _places(batch)
        ranks = standings(records).hstack(places)
        # The full path alone says what becomes of an odd record, which has no DOI here, or of one
        # that may be cut down.
        is_judged = records["doi"].is_not_null() & ~ranks["is_partial"]
        is_judged &= records["doi"].is_first_distinct()
        works = records if is_judged.all() else records.filter(is_judged)
        tables = flatten_some(works, self._needs.tables)
        tables.setdefault("works", works.select("doi"))
        matches = works["doi"].is_in(matching_dois(tables, self._where).implode())
        goes_on = (~is_judged).scatter(is_judged.arg_true().filter(matches), True)
        self._left_out.append(ranks.filter(~goes_on))
        self.left_out_count += self._left_out[-1].height
        going_on = places.filter(goes_on).group_by("item", maintain_order=True).agg("record_number")
        return [
            (batch[item][0], record)
            for item, numbers in going_on.iter_rows()
            for record in each_record(batch[item][1], numbers)
        ]

    def take_left_out(self) -> LeftOut:
        ranks = pl.concat(self._left_out).with_columns(file_position=pl.col("source").rle_id())
        self._left_out, self.left_out_count = [], 0
        like = describe_versions(flatten(pl.DataFrame())[0])
        best = ranks[best_rows(ranks)].drop("item", "file_position")
        versions = pl.concat([like, best], how="diagonal_relaxed").select(
            *like.columns, *LOCATION, is_wanted=pl.lit(False)
        )
        places = ranks.select(LOCATION).hash_rows().to_numpy().tobytes()
        key = hashlib.sha256(b"left out" + self._digest.encode() + places).hexdigest()[:32]
        sources = ranks["source"].unique().to_list()
        return LeftOut(key, ranks["doi"], sources, versions.cast(like.schema))

    def _briefs(self, found: Record | Run) -> bytes:
        """A line of JSON for each record, with only the keys needed."""
        if found.kind != WORK.name:
            return b"{}\n" * (len(found.sizes) if isinstance(found, Run) else 1)
        outlines: Any = (
            found.outlines if isinstance(found, Run) else [outline(found.text, self._decoder)]
        )
        # A plain Outline was taken from an altered copy of the text.
        briefs: list[Any] = [x if type(x) is self._decoder.type else _UNJUDGED for x in outlines]
        if "reference" not in self._needs.keys:
            # The version rule asks only whether there is any.
            for brief in briefs:
                if _OPENS_WITH_OBJECT(getattr(brief, "field_reference", ABSENT)):
                    brief.field_reference = _ONE_OBJECT
        return _ENCODE_LINES(briefs)


def _places(batch: list[Located]) -> pl.DataFrame:
    rows = [
        (source, found.member, found.number, len(found.sizes) if isinstance(found, Run) else 1)
        for source, found in batch
    ]
    schema = {"source": pl.String, "member": pl.String, "first": pl.Int64, "count": pl.Int64}
    first = pl.col("first")
    return (
        pl.DataFrame(rows, schema, orient="row")
        .with_row_index("item")
        .select(
            "item",
            "source",
            "member",
            file_position=pl.col("source").rle_id(),
            record_number=pl.int_ranges(first, first + pl.col("count")),
        )
        .explode("record_number", empty_as_null=False)
    )
