import hashlib
import io
import json
import logging
import shutil
import socket
from contextlib import nullcontext
from pathlib import Path

import openpyxl
import pytest

import crossduck
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.outputs.export import bucket
from crossduck.outputs.export.exporting import export_warehouse
from tests.support.common import run_cli, work
from tests.support.exports import KEYS, body, keys, manifest_errors, particular_store

PLACE = "s3://lake/crossref"


def published(s3, prefix="crossref/"):
    return json.loads(body(s3, f"{prefix}datapackage.json"))


def whole(s3, manifest, prefix="crossref/"):
    """The manifest's tables, provided that every file is there as it says."""
    for file in (file for each in manifest["resources"] for file in each["files"]):
        assert hashlib.sha256(body(s3, prefix + file["path"])).hexdigest() == file["sha256"]
    return [each["name"] for each in manifest["resources"]]


def everything(s3):
    return {key: body(s3, key) for key in keys(s3)}


@pytest.mark.parametrize(
    ("address", "prefix", "options"),
    [
        ("s3://lake/a b/Данные+1%/", "a b/Данные+1%/", {"partition_by": "published_year"}),
        ("S3://lake", "", {"format": "csv"}),
        (Path("s3://lake/x"), "x/", {"format": "jsonl"}),
        ("s3://lake/x", "x/", {"format": "xlsx"}),
    ],
)
def test_every_format_arrives(examples_home, s3, tmp_path, monkeypatch, address, prefix, options):
    monkeypatch.chdir(tmp_path)
    result = export_warehouse(examples_home, address, tables="works", **options)
    assert (result.folder, result.rows) == (f"s3://lake/{prefix}".rstrip("/"), {"works": 5})
    assert whole(s3, published(s3, prefix), prefix) == ["works"]
    assert manifest_errors(published(s3, prefix)) == []
    assert list(tmp_path.iterdir()) == list(examples_home.root.glob("work/.upload*")) == []


def test_a_reader_of_the_last_manifest_finishes_and_older_files_go(examples_home, s3):
    seen = []
    for number in range(4):
        export_warehouse(examples_home, PLACE, query=f"SELECT {number}")
        seen.append(published(s3))
    assert whole(s3, seen[-1]) == whole(s3, seen[-2]) == ["query"]
    assert len(keys(s3)) == 3


def test_an_unchanged_export_deletes_nothing(examples_home, s3):
    for number in (1, 2):
        export_warehouse(examples_home, PLACE, query=f"SELECT {number}")
    before = everything(s3)
    export_warehouse(examples_home, PLACE, query="SELECT 2")
    assert everything(s3) == before
    assert len(before) == 3


@pytest.mark.parametrize(
    ("meanwhile", "stands"), [([1], 2), ([3], 3), ([3, 1], 1), ([2, 3, 4], 4), ([2], 2)]
)
def test_files_sent_before_their_manifest_survive_another_home(
    examples_home, s3, tmp_path, monkeypatch, meanwhile, stands
):
    def export(home, number):
        export_warehouse(home, PLACE, query=f"SELECT {number} AS n", format="csv")

    def overtaken(*args):
        monkeypatch.setattr(bucket, "_switch", switch)
        for number in meanwhile:
            export(other, number)
        switch(*args)

    other, switch = Home(tmp_path), bucket._switch
    shutil.copy(examples_home.database, other.database)
    export(examples_home, 1)
    monkeypatch.setattr(bucket, "_switch", overtaken)
    with nullcontext() if stands == 2 else pytest.raises(CrossduckError, match="Another export"):
        export(examples_home, 2)
    [resource] = published(s3)["resources"]
    assert body(s3, f"crossref/{resource['path']}") == f"n\n{stands}\n".encode()


@pytest.mark.parametrize(
    ("refuses", "status", "code"),
    [
        (lambda headers: '"' in headers.get("If-Match", ""), 412, "PreconditionFailed"),
        (lambda headers: headers["If-Match"] or headers["If-None-Match"], 501, "NotImplemented"),
    ],
)
def test_a_store_that_is_particular_about_conditions(examples_home, s3, refuses, status, code):
    with particular_store(refuses, status, code) as refused:
        for number in range(3):
            export_warehouse(examples_home, PLACE, query=f"SELECT {number}")
    assert refused
    assert published(s3)["crossduck"]["query"] == "SELECT 2"
    assert whole(s3, published(s3)) == ["query"]


@pytest.mark.parametrize(
    ("setting", "checksum"), [(None, "content-md5"), ("when_supported", "x-amz-checksum-crc32")]
)
def test_a_bucket_with_object_lock_gets_a_checksum_and_the_users_choice_of_it(
    examples_home, s3, monkeypatch, setting, checksum
):
    if setting:
        monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", setting)
    in_parts = "SELECT repeat(md5(range::TEXT), 300) FROM range(1000)"
    with particular_store(lambda headers: checksum not in headers, 400, "InvalidRequest"):
        for text in ("SELECT 1", in_parts):
            export_warehouse(examples_home, PLACE, query=text, format="csv")
    assert whole(s3, published(s3)) == ["query"]


def test_unchanged_tables_are_not_sent_again(examples_home, s3, monkeypatch):
    export_warehouse(examples_home, PLACE, tables="works")
    sent, upload = [], bucket._upload
    monkeypatch.setattr(
        bucket, "_upload", lambda *args: (sent.append(args[-1].name), upload(*args))
    )
    export_warehouse(examples_home, PLACE, tables="works,work_links")
    assert sent == ["work_links.parquet"]
    assert whole(s3, published(s3)) == ["works", "work_links"]


@pytest.mark.parametrize("has_earlier", [True, False])
def test_a_broken_upload_changes_nothing_for_readers(examples_home, s3, monkeypatch, has_earlier):
    def upload_and_stop(*args):
        upload(*args)
        raise KeyboardInterrupt

    if has_earlier:
        export_warehouse(examples_home, PLACE, tables="works")
    before, upload = everything(s3), bucket._upload
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(bucket, "_upload", upload_and_stop)
        export_warehouse(
            examples_home, PLACE, tables="works,funding", where="published_year = 2021"
        )
    left_over = everything(s3).items() - before.items()
    assert [key.endswith(".parquet") for key, _ in left_over] == [True]
    export_warehouse(examples_home, PLACE, tables="work_links")
    assert not left_over & everything(s3).items()


def test_of_two_exports_at_once_the_later_gives_way(examples_home, s3, monkeypatch):
    export_warehouse(examples_home, PLACE, tables="works")
    other, switch = published(s3) | {"title": "From another machine"}, bucket._switch

    def overtaken(client, place, manifest, etag):
        switch(client, place, other, etag)
        switch(client, place, manifest, etag)

    monkeypatch.setattr(bucket, "_switch", overtaken)
    with pytest.raises(CrossduckError, match="Another export"):
        export_warehouse(examples_home, PLACE, tables="funding")
    assert published(s3) == other
    assert whole(s3, other) == ["works"]


@pytest.mark.parametrize(
    "name", ["notes.txt", "datapackage.json", "data/mine", "{file}", "{file}2"]
)
def test_what_no_export_wrote_is_never_replaced(examples_home, s3, name):
    export_warehouse(examples_home, PLACE, tables="works")
    name = name.format(file=published(s3)["resources"][0]["path"])
    s3.put_object(Bucket="lake", Key=f"crossref/{name}", Body=b"mine")
    before = everything(s3)
    with pytest.raises(CrossduckError, match=f"holds {name}, which no export wrote"):
        export_warehouse(examples_home, PLACE, tables="funding")
    assert everything(s3) == before


def test_neighbours_and_folder_markers_are_left_alone(examples_home, s3):
    s3.put_object(Bucket="lake", Key="crossref/", Body=b"")
    s3.put_object(Bucket="lake", Key="crossref-old/works.parquet", Body=b"mine")
    before = everything(s3)
    export_warehouse(examples_home, PLACE, tables="works")
    assert before.items() < everything(s3).items()


def test_a_workbook_is_one_object(examples_home, s3):
    for table in ("funding", "works"):
        export_warehouse(examples_home, "s3://lake/a.xlsx", tables=table)
    assert keys(s3) == ["a.xlsx"]
    assert openpyxl.load_workbook(io.BytesIO(body(s3, "a.xlsx"))).sheetnames == ["works", "columns"]
    s3.put_object(Bucket="lake", Key="a.xlsx", Body=b"mine")
    with pytest.raises(CrossduckError, match="not as an export wrote it"):
        export_warehouse(examples_home, "s3://lake/a.xlsx", tables="works")


def test_a_file_of_several_parts_arrives_and_is_known_again(examples_home, s3):
    text = "SELECT repeat(md5(range::TEXT), 300) FROM range(1000)"
    for _ in range(2):
        export_warehouse(examples_home, PLACE, query=text, format="csv")
    assert published(s3)["resources"][0]["bytes"] > 8 << 20
    assert whole(s3, published(s3)) == ["query"]


def test_failures_name_the_cause_and_no_key_reaches_a_log(examples_home, s3, monkeypatch, caplog):
    def failure(address=PLACE):
        with pytest.raises(CrossduckError) as error:
            export_warehouse(examples_home, address, tables="works")
        caplog.records.append(logging.makeLogRecord({"msg": str(error.value)}))
        return str(error.value)

    logging.getLogger("botocore").setLevel(logging.NOTSET)
    caplog.set_level(logging.DEBUG)
    export_warehouse(examples_home, PLACE, tables="works")
    assert "Create the bucket" in failure("s3://absent/x")
    key_id, secret, _ = KEYS.values()
    assert "s3://bucket/prefix" in failure(f"s3://{key_id}:{secret}@lake/x")
    assert "ftp://" in failure(f"ftp://{key_id}:{secret}@127.0.0.1/x")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        endpoint = f"http://{key_id}:{secret}@127.0.0.1:{closed.getsockname()[1]}"
        with monkeypatch.context() as patch:
            patch.setenv("AWS_ENDPOINT_URL", endpoint)
            assert "Check AWS_ENDPOINT_URL" in failure()
    for name in KEYS:
        monkeypatch.delenv(name)
    assert "Check AWS_ACCESS_KEY_ID" in failure()
    said = "".join(record.getMessage() for record in caplog.records)
    assert [key for key in KEYS.values() if key in said] == []


@pytest.mark.parametrize(
    "address", ["gs://b/p", "https://127.0.0.1/p", "az:/b", "s3://", "s3://b/.."]
)
def test_other_addresses_are_refused(examples_home, s3, tmp_path, monkeypatch, address):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="s3://bucket/prefix"):
        export_warehouse(examples_home, address)
    assert list(tmp_path.iterdir()) == []


def test_a_feed_and_the_command_export_to_a_bucket(home, standin, s3, prefect_server):
    standin.add(work("10.5555/a"))
    add = ("feed", "add", "all", "--filter", "prefix:10.5555", "--export")
    assert run_cli(home, *add, "gs://lake/x").returncode == 2
    assert f"goes to {PLACE}." in run_cli(home, *add, PLACE).stdout
    assert [result.exported_to for result in crossduck.sync(home=home.root)] == [PLACE]
    assert "work_references" in whole(s3, published(s3))
    done = run_cli(home, "export", PLACE, "--format", "jsonl")
    assert done.stdout.startswith(f"Exported to {PLACE}, as of load 1")
    [resource] = published(s3)["resources"]
    assert json.loads(body(s3, f"crossref/{resource['path']}")) == work("10.5555/a")
