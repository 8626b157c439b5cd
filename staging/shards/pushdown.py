"""--where before the full decoding: most records are judged, and left out, by a few keys."""

import polars as pl

from crossduck.staging.decoding.decode import decode_some
from crossduck.staging.decoding.fields import split
from crossduck.staging.shards.batches import Batch
from crossduck.staging.shards.needs import Needs
from crossduck.transforms.works.flatten import flatten_some
from crossduck.transforms.works.versions import standings
from crossduck.warehouse.where.in_shards import matching_dois


def leave_out(batch: Batch, where: str, needs: Needs) -> tuple[Batch, pl.DataFrame]:
    """The works to decode in full, and the versions of the others, which still beat older ones."""
    records = decode_some(batch.fields, needs.keys)
    versions = standings(records).hstack(batch.places).with_columns(is_wanted=False)
    # The full path alone says what becomes of an odd record, which has no DOI here, or of one that
    # may be cut down.
    dois = records["doi"]
    is_judged = dois.is_not_null() & ~versions["is_partial"] & dois.is_first_distinct()
    works = records if is_judged.all() else records.filter(is_judged)
    tables = {"works": works.select("doi")} | flatten_some(works, needs.tables)
    goes_on = ~is_judged | dois.is_in(matching_dois(tables, where).implode())
    wanted = batch.only(goes_on)
    return wanted._replace(fields=list(map(split, wanted.texts))), versions.filter(~goes_on)
