"""Exporting to S3, where nothing can be renamed and only one object changes at a time.

The manifest is written last, and only over the one that was seen. It counts its generations, so
none comes back. A file goes to a key that is named for its content and its generation, and only
the next generation can take it over. So what one export deletes, no manifest will ever name again.
"""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log, report_progress
from crossduck.outputs.export.manifest import MANIFEST, manifest_bytes
from crossduck.outputs.export.s3_client import RACE, connected, error_name
from crossduck.outputs.replacing import checksum, short_digest, writing_beside

Manifest = dict[str, Any]

# Object metadata, which is lost when somebody else writes to the key.
_MARK = "crossduck-sha256"
_DATA_KEY = re.compile(r"(data/[0-9a-f]{16}/)(.+)")
_REQUESTS_AT_ONCE = 8
_WAY_OUT = "Move that away, or export to another prefix."


@dataclass(frozen=True)
class Bucket:
    name: str
    # Without a slash at either end; "" for the whole bucket.
    prefix: str

    def __str__(self) -> str:
        return f"s3://{self.name}/{self.prefix}".rstrip("/")

    def key(self, path: str) -> str:
        return f"{self.prefix}/{path}" if self.prefix else path


def holds_an_export(bucket: Bucket) -> bool:
    with connected(bucket) as s3:
        return _head(s3, bucket.name, bucket.key(MANIFEST)) is not None


@contextmanager
def uploading(home: Home, bucket: Bucket) -> Iterator[Path]:
    """Yield an empty local folder, which is uploaded when the block ends without an error."""
    with connected(bucket) as s3:
        _own_paths(s3, bucket)
    with _local_folder(home, bucket) as unfinished:
        yield unfinished
        with connected(bucket, s3):
            _publish(s3, bucket, unfinished)


@contextmanager
def uploading_file(home: Home, bucket: Bucket) -> Iterator[Path]:
    """Yield a path to write, which becomes the one object that `bucket` names."""
    with connected(bucket) as s3:
        _require_own_file(s3, bucket)
    with _local_folder(home, bucket) as folder:
        yield folder / "file"
        with connected(bucket, s3):
            # Again, for what arrived while the export was being written.
            _require_own_file(s3, bucket)
            _upload(s3, bucket.name, bucket.prefix, folder / "file")


def _local_folder(home: Home, bucket: Bucket) -> AbstractContextManager[Path]:
    # In the home, since the system's temporary folder is often small or in memory.
    is_writable = os.access(home.root, os.W_OK)
    parent = home.root / "work" if is_writable else Path(tempfile.gettempdir())
    return writing_beside(parent / f"upload-{short_digest(bucket)}", str(bucket))


def _head(s3: Any, bucket: str, key: str) -> Any:
    """None if there is no such object."""
    try:
        return s3.head_object(Bucket=bucket, Key=key)
    except s3.exceptions.ClientError as error:
        if error_name(error) not in ("404", "NoSuchKey"):
            raise
        return None


def _listing(s3: Any, bucket: str, prefix: str) -> Iterator[str]:
    for page in s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix):
        for entry in page.get("Contents", ()):
            # Consoles show a folder by an empty object whose name ends in a slash.
            if entry["Size"] or not entry["Key"].endswith("/"):
                yield entry["Key"]


def _is_strangers(s3: Any, bucket: str, key: str) -> bool:
    found = _head(s3, bucket, key)
    return found is not None and _MARK not in map(str.lower, found["Metadata"])


def _require_own_file(s3: Any, bucket: Bucket) -> None:
    if _is_strangers(s3, bucket.name, bucket.prefix):
        raise CrossduckError(f"{bucket} is not as an export wrote it. {_WAY_OUT}")


def _own_paths(s3: Any, bucket: Bucket) -> set[str]:
    """What the prefix holds, provided that exports wrote all of it."""

    def stranger(path: str) -> CrossduckError:
        return CrossduckError(f"{bucket} holds {path}, which no export wrote. {_WAY_OUT}")

    paths = []
    for key in _listing(s3, bucket.name, bucket.key("")):
        path = key.removeprefix(bucket.key(""))
        if path != MANIFEST and not _DATA_KEY.fullmatch(path):
            raise stranger(path)
        paths.append(path)
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        verdicts = pool.map(lambda path: _is_strangers(s3, bucket.name, bucket.key(path)), paths)
        for path, is_strangers in zip(paths, verdicts, strict=True):
            if is_strangers:
                raise stranger(path)
    return set(paths)


def _standing(s3: Any, bucket: Bucket) -> tuple[Manifest, str | None]:
    """The manifest that readers see now, and its ETag."""
    try:
        found = s3.get_object(Bucket=bucket.name, Key=bucket.key(MANIFEST))
    except s3.exceptions.NoSuchKey:
        return {"crossduck": {}, "resources": []}, None
    return json.loads(found["Body"].read()), found["ETag"]


def _publish(s3: Any, bucket: Bucket, unfinished: Path) -> None:
    from botocore.exceptions import BotoCoreError, ClientError

    # In this order: whoever is still sending one of these files has seen no later manifest.
    held = _own_paths(s3, bucket)
    standing, etag = _standing(s3, bucket)
    manifest = json.loads((unfinished / MANIFEST).read_bytes())
    generation = manifest["crossduck"]["generation"] = standing["crossduck"].get("generation", 0)
    _place_files(manifest, standing, held, generation + 1)
    if manifest == standing:
        return
    manifest["crossduck"]["generation"] += 1
    missing = sorted(_paths(manifest) - _paths(standing))
    for done, path in enumerate(missing):
        report_progress("Uploading", done, len(missing))
        _upload(s3, bucket.name, bucket.key(path), unfinished / _DATA_KEY.sub(r"\2", path))
    _switch(s3, bucket, manifest, etag)
    if _paths(manifest) == _paths(standing):
        return
    # The files of the export before stay, for whoever is reading them now.
    try:
        for path in sorted(held - _paths(standing) - _paths(manifest) - {MANIFEST}):
            s3.delete_object(Bucket=bucket.name, Key=bucket.key(path))
    except (BotoCoreError, ClientError):
        log.warning("The export is whole, but older files in %s could not be deleted.", bucket)


def _paths(manifest: Manifest) -> set[str]:
    return {file["path"] for resource in manifest["resources"] for file in resource["files"]}


def _place_files(manifest: Manifest, standing: Manifest, held: set[str], generation: int) -> None:
    """Rewrites the manifest's paths. A resource that has not changed stays where it is."""

    def content(resource: dict[str, Any]) -> str:
        return str([(_DATA_KEY.sub(r"\2", f["path"]), f["sha256"]) for f in resource["files"]])

    folders = {
        content(resource): _DATA_KEY.sub(r"\1", resource["path"])
        for resource in standing["resources"]
        if all(file["path"] in held for file in resource["files"])
    }
    for resource in manifest["resources"]:
        fresh = f"data/{short_digest((content(resource), generation))}/"
        folder = folders.get(content(resource), fresh)
        for entry in (resource, *resource["files"]):
            entry["path"] = folder + entry["path"]


def _upload(s3: Any, bucket: str, key: str, path: Path) -> None:
    """In parts, a few at a time. The object appears only when it is whole."""
    with path.open("rb") as file:
        s3.upload_fileobj(file, bucket, key, ExtraArgs={"Metadata": {_MARK: checksum(path)}})


def _switch(s3: Any, bucket: Bucket, manifest: Manifest, etag: str | None) -> None:
    """Only if the manifest is still the one that was seen: another export may have tidied up."""
    body = manifest_bytes(manifest)
    request = {
        "Bucket": bucket.name,
        "Key": bucket.key(MANIFEST),
        "Body": body,
        "ContentType": "application/json",
        "Metadata": {_MARK: hashlib.sha256(body).hexdigest()},
    }
    # Some stores take an ETag only without its quotes, and some take no condition at all.
    untried = [{"IfMatch": etag}, {"IfMatch": etag.strip('"')}] if etag else [{"IfNoneMatch": "*"}]
    while True:
        found, found_etag = _standing(s3, bucket)
        if found == manifest:
            return
        if found_etag != etag:
            raise CrossduckError(f"Cannot export to {bucket}. {RACE}")
        condition = untried.pop(0)
        try:
            s3.put_object(**request, **condition)
        except s3.exceptions.ClientError as error:
            if condition and not untried and error_name(error) == "NotImplemented":
                untried.append({})
            if not untried:
                raise
        else:
            return
