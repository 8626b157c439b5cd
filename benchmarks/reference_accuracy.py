"""Precision and recall of the reference matcher, on references whose DOI is known and hidden.

    python -m benchmarks.reference_accuracy HOME [--strings FILE] [--others 1000000] [--half tuning]

HOME holds works that cite each other. A reference whose deposited DOI names one of them must link
to it, and any other to nothing. FILE has JSON lines of reference strings with the cited work's
fields, from which the works are made. Cited DOIs are halved by their hash; one half is for tuning.
"""

import argparse
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from crossduck.core.home import Home
from crossduck.transforms.references.blocking import reference_keys, work_keys
from crossduck.transforms.references.descriptions import (
    REFERENCE,
    WORK,
    read_references,
    read_works,
)
from crossduck.transforms.references.matcher import match
from crossduck.warehouse.bibliographic import REFERENCE_COLUMNS, described_works
from crossduck.warehouse.storage.access import reading

_PART = 100_000
_TRAITS = (("titles",), ("names",), ("years",), ("containers",), ("volume", "pages"))


@dataclass(frozen=True)
class Labelled:
    # With `truth`, and the `labels` of all references that say the same.
    references: pl.DataFrame
    works: pl.DataFrame


@dataclass(frozen=True)
class Accuracy:
    findable: int
    links: int
    right: int
    # Wrong links to a work with which the set labels the same reference elsewhere.
    doubly_labelled: int

    @property
    def precision(self) -> float:
        return self.right / self.links

    @property
    def recall(self) -> float:
        return self.right / self.findable


def deposited(db: duckdb.DuckDBPyConnection, half: str) -> Labelled:
    references = db.sql(f"""
        SELECT cited_doi AS truth, {REFERENCE_COLUMNS} FROM work_references
        WHERE cited_doi_source IN ('publisher', 'crossref') ORDER BY doi, position""").pl()
    works = db.sql(described_works("SELECT doi FROM works") + " ORDER BY doi").pl()
    return Labelled(_usable(references, half), works)


def strings(path: Path, half: str) -> Labelled:
    rows = pl.read_ndjson(path, infer_schema_length=None)
    rows = rows.with_columns(pl.col("doi").str.to_lowercase())
    works = rows.unique("doi", keep="first", maintain_order=True).select(
        "doi",
        "volume",
        type=pl.lit("journal-article"),
        titles=pl.concat_list("atitle"),
        names=pl.concat_list("firstAuthor"),
        containers=pl.concat_list("jtitle"),
        pages=pl.concat_list("firstPage"),
    )
    return Labelled(
        _usable(_whole(rows.select(truth="doi", text="reference"), REFERENCE), half),
        _whole(works, WORK),
    )


def _whole(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return pl.concat([schema.to_frame(), frame], how="diagonal_relaxed")


def _usable(references: pl.DataFrame, half: str) -> pl.DataFrame:
    """Those of one half that say something, and do not give their DOI away."""
    said = pl.concat_str(list(REFERENCE), separator=" ", ignore_nulls=True)
    first_digits = [hashlib.md5(doi.encode()).hexdigest()[0] for doi in references["truth"]]
    is_in_half = (pl.Series(first_digits) < "8") == (half == "tuning")
    usable = references.with_columns(is_in_half=is_in_half).filter(
        said != "", ~said.str.contains(r"10\.\d{4,}/")
    )
    labels = usable.group_by(said.alias("said")).agg(labels=pl.col("truth").unique())
    chosen = usable.filter("is_in_half").with_columns(said=said)
    return chosen.join(labels, on="said", maintain_order="left").with_row_index("id")


def other_works(labelled: Labelled, number: int, seed: int) -> pl.DataFrame:
    """Each has two traits of one held or cited work, and the other three of three others.

    None stands on a page where a held or cited work of its journal begins: it would be that work.
    """
    cited = labelled.references.unique("truth", keep="first", maintain_order=True).select(
        "volume",
        titles=pl.concat_list("title"),
        names=pl.concat_list("author"),
        years=pl.concat_list("year"),
        containers=pl.concat_list("journal"),
        pages=pl.concat_list("page"),
    )
    pool = pl.concat([labelled.works, cited], how="diagonal_relaxed")
    taken = pool.select(_place()).to_series().implode()
    pool = pool.filter(pl.col("titles").list.first().is_not_null())
    wanted, number = number, number + number // 5
    random = np.random.default_rng(seed)
    shape = (number, len(_TRAITS))
    is_shared = random.random(shape).argsort() < 2
    model, others = (random.integers(len(pool), size=size) for size in ((number, 1), shape))
    rows = np.where(is_shared, model, others)
    drawn = [pool.select(trait)[rows[:, place]] for place, trait in enumerate(_TRAITS)]
    # Few real titles are shared, so nine in ten end like another title.
    words = pl.col("titles").list.first().str.split(" ")
    half = (words.list.len() + 1) // 2
    spliced = words.list.head(half).list.concat(words.list.tail(half).shuffle(seed)).list.join(" ")
    is_kept = pl.Series(random.random(number) < 0.1)
    made = pl.concat(drawn, how="horizontal").with_columns(
        doi=pl.format(f"10.5555/other.{seed}.{{}}", pl.int_range(number)),
        type=pl.lit("journal-article"),
        titles=pl.when(is_kept).then("titles").otherwise(pl.concat_list(spliced)),
    )
    return made.filter(~_place().is_in(taken).fill_null(value=False)).head(wanted)


def _place() -> pl.Expr:
    """The initials of the journal, the volume and the first page."""
    journal = pl.col("containers").list.first().str.to_lowercase()
    words = journal.str.replace_all(r"\b(?:the|of|and|in|for|usa|u s a)\b", "")
    numbers = (
        each.str.extract(r"\d+", 0) for each in (pl.col("volume"), pl.col("pages").list.first())
    )
    return pl.concat_str(words.str.replace_all(r"\W*(\w)\w*\W*", "$1"), *numbers, separator=" ")


def _rivals(labelled: Labelled, others: int) -> Iterator[pl.DataFrame]:
    """Those of the other works that share a key with a reference. No other affects a link."""
    wanted = reference_keys(read_references(labelled.references))
    for start in range(0, others, _PART):
        part = other_works(labelled, min(_PART, others - start), seed=start)
        shared = work_keys(read_works(part)).join(wanted, on="key", how="semi")
        yield part.join(shared, on="doi", how="semi")


def accuracies(labelled: Labelled, others: int = 0) -> dict[str, Accuracy]:
    works = pl.concat([labelled.works, *_rivals(labelled, others)], how="diagonal_relaxed")
    found = labelled.references.join(match(labelled.references, works), on="id", how="left")
    is_doubly_labelled = pl.col("doi").is_in("labels") & (pl.col("doi") != pl.col("truth"))
    has_no_title = pl.all_horizontal(pl.col("title", "text").is_null())
    return {
        name: Accuracy(
            findable=int(part["truth"].is_in(works["doi"].implode()).sum()),
            links=part["doi"].count(),
            right=int((part["doi"] == part["truth"]).sum()),
            doubly_labelled=part.filter(is_doubly_labelled).height,
        )
        for name, part in {"all": found, "without a title": found.filter(has_no_title)}.items()
        if part.height
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home")
    parser.add_argument("--strings", type=Path)
    parser.add_argument("--others", type=int, default=0)
    parser.add_argument("--half", choices=("tuning", "unseen"), default="unseen")
    options = parser.parse_args()
    with reading(Home.locate(options.home)) as db:
        sets = {"deposited": deposited(db, options.half)}
    if options.strings:
        sets["strings"] = strings(options.strings, options.half)
    for name, labelled in sets.items():
        for kind, each in accuracies(labelled, options.others).items():
            print(
                f"{name}, {kind}: precision {each.precision:.2%} of {each.links:,} links, "
                f"recall {each.recall:.2%} of {each.findable:,}; {each.doubly_labelled} of the "
                f"{each.links - each.right} wrong links are to the reference's other label"
            )


if __name__ == "__main__":
    main()
