"""load_with_duckdb.py FOLDER DATABASE: eight tables in plain SQL, with no cleaning or checks."""

import sys
from pathlib import Path

import duckdb

DATE = 'STRUCT("date-parts" INTEGER[][])'
STAMP = 'STRUCT("date-time" TIMESTAMP)'


def texts(names: str) -> str:
    return ", ".join(f'"{name}" VARCHAR' for name in names.split())


COLUMNS = {
    **dict.fromkeys(["DOI", "type", "publisher", "member", "prefix", "abstract"], "VARCHAR"),
    **dict.fromkeys(["volume", "issue", "page", "language", "URL"], "VARCHAR"),
    **dict.fromkeys(["title", "container-title", "ISSN", "subject"], "VARCHAR[]"),
    **dict.fromkeys(["reference-count", "is-referenced-by-count"], "INTEGER"),
    **dict.fromkeys(["issued", "published"], DATE),
    **dict.fromkeys(["created", "deposited", "indexed"], STAMP),
}
REFERENCE = "key DOI doi-asserted-by unstructured author year volume issue first-page"
LISTS = {
    "reference": texts(f"{REFERENCE} article-title journal-title volume-title"),
    "author": texts("given family name sequence ORCID") + ", affiliation STRUCT(name VARCHAR)[]",
    "funder": texts("DOI name doi-asserted-by") + ", award VARCHAR[]",
    "assertion": texts("name label value URL") + ', "group" STRUCT(name VARCHAR, label VARCHAR)',
    "license": texts("URL content-version") + f', "delay-in-days" INTEGER, start {STAMP}',
    "link": texts("URL content-type content-version intended-application"),
}


def load(folder: Path, database: str) -> None:
    columns = COLUMNS | {name: f"STRUCT({fields})[]" for name, fields in LISTS.items()}
    with duckdb.connect(database, config={"preserve_insertion_order": False}) as db:
        db.execute(
            "CREATE TEMP TABLE records AS "
            "FROM read_json($files, format = 'newline_delimited', columns = $columns)",
            {"files": sorted(map(str, folder.glob("*.jsonl.gz"))), "columns": columns},
        )
        db.execute(f"CREATE TABLE works AS SELECT * EXCLUDE ({', '.join(LISTS)}) FROM records")
        for name in LISTS:
            db.execute(
                f"CREATE TABLE {name}s_of_works AS SELECT work, position, unnest(entry) FROM ("
                f"SELECT DOI AS work, generate_subscripts({name}, 1) AS position, "
                f"unnest({name}) AS entry FROM records)"
            )
        db.execute(
            "CREATE TABLE awards AS "
            "SELECT work, position, unnest(award) AS award FROM funders_of_works"
        )


if __name__ == "__main__":
    load(Path(sys.argv[1]), sys.argv[2])
