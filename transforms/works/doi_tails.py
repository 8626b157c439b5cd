"""The rows of work_doi_tails."""

import polars as pl

from crossduck.transforms.cleaning.tails import has_tail, shorter_dois


def doi_tails(references: pl.DataFrame, updates: pl.DataFrame) -> pl.DataFrame:
    written = pl.concat(
        [
            references.select("doi", found_in=pl.lit("references"), written_doi="cited_doi"),
            updates.select("doi", found_in=pl.lit("updates"), written_doi="other_doi"),
        ]
    )
    tailed = written.filter(has_tail(written["written_doi"])).unique(maintain_order=True)
    return (
        tailed.with_columns(shorter_doi=shorter_dois(tailed["written_doi"]))
        .explode("shorter_doi", empty_as_null=False, keep_nulls=False)
        .with_columns(position=pl.int_range(1, pl.len() + 1).over("doi"))
    )
