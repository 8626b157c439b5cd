"""Exporting to S3, where nothing can be renamed and only one object changes at a time.

Data goes to keys that are named for its content, so no key ever changes its meaning. The manifest
is written last, and switches readers from the old files to the new ones in one step.
"""

import hashlib
import json
import logging
import os
import re
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log, report_progress
from crossduck.outputs.export.folder import workshop
from crossduck.outputs.export.job import checksum
from crossduck.outputs.export.manifest import MANIFEST, checksums_in
from crossduck.outputs.export.workbook import WORKBOOK

# Object metadata, which is lost when somebody else writes to the key.
_MARK = "crossduck-sha256"
_DATA_KEY = re.compile(r"data/[0-9a-f]{16}/.+")
_REQUESTS_AT_ONCE = 8
_WAY_OUT = "Move that away, or export to another prefix."
_CHECK_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
_RACE = "Another export wrote there in the meantime, and stands. Run this one again."
_ADVICE = {
    "NoSuchBucket": "Create the bucket first, or correct its name.",
    "AccessDenied": "The keys must be allowed to list, get, put and delete objects there.",
    "InvalidAccessKeyId": _CHECK_KEYS,
    "SignatureDoesNotMatch": _CHECK_KEYS,
    "NoCredentialsError": _CHECK_KEYS,
    "PartialCredentialsError": _CHECK_KEYS,
    "ProfileNotFound": _CHECK_KEYS,
    "ExpiredToken": "Renew AWS_SESSION_TOKEN.",
    "PreconditionFailed": _RACE,
    "ConditionalRequestConflict": _RACE,
}


@dataclass(frozen=True)
class Bucket:
    name: str
    # Without a slash at either end; "" for the whole bucket.
    prefix: str

    def __str__(self) -> str:
        return f"s3://{self.name}/{self.prefix}".rstrip("/")

    def key(self, path: str) -> str:
        return f"{self.prefix}/{path}" if self.prefix else path


@dataclass(frozen=True)
class _Earlier:
    """What the prefix holds. All of it was written by an export."""

    paths: set[str]
    # Those that its manifest lists.
    listed: set[str]
    manifest_etag: str | None


@contextmanager
def uploading(home: Home, bucket: Bucket, *, is_workbook: bool) -> Iterator[Path]:
    """Yield an empty local draft, which is uploaded when the block ends without an error."""
    look = _require_own_workbook if is_workbook else _survey
    with _explained(bucket):
        s3 = _client()
        look(s3, bucket)
    # In the home, since the system's temporary folder is often small or in memory.
    is_writable = os.access(home.root, os.W_OK)
    parent = home.root / "work" if is_writable else Path(tempfile.gettempdir())
    name = hashlib.sha256(str(bucket).encode()).hexdigest()[:16]
    with workshop(parent / f"upload-{name}", str(bucket)) as draft:
        yield draft
        with _explained(bucket):
            # Again, for what arrived while the export was being written.
            earlier = look(s3, bucket)
            if earlier is None:
                _upload(s3, bucket.name, bucket.prefix, draft / WORKBOOK)
            else:
                _publish(s3, bucket, draft, earlier)


def _client() -> Any:
    import boto3
    from botocore.config import Config

    # At DEBUG it logs each request's headers, with the key's id and the session token.
    logging.getLogger("botocore").setLevel(logging.WARNING)
    config = Config(
        connect_timeout=10,
        retries={"mode": "standard"},
        # Many stores that speak S3 refuse the checksums that the library adds unasked.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    return boto3.Session().client("s3", config=config)


@contextmanager
def _explained(bucket: Bucket) -> Iterator[None]:
    """Only the error's name is passed on. Its text can quote a key, or an address with one."""
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (BotoCoreError, ClientError, ValueError) as error:
        code = error.response["Error"].get("Code") if isinstance(error, ClientError) else None
        cause = code or type(error).__name__
        advice = _ADVICE.get(cause, "Check AWS_ENDPOINT_URL, the region and the network.")
        raise CrossduckError(f"Cannot export to {bucket}: {cause}. {advice}") from None


def _listing(s3: Any, bucket: str, prefix: str) -> Iterator[str]:
    for page in s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix):
        for entry in page.get("Contents", ()):
            # Consoles show a folder by an empty object whose name ends in a slash.
            if entry["Size"] or not entry["Key"].endswith("/"):
                yield entry["Key"]


def _is_marked(s3: Any, bucket: str, key: str) -> bool:
    return _MARK in map(str.lower, s3.head_object(Bucket=bucket, Key=key)["Metadata"])


def _stranger(bucket: Bucket, path: str) -> CrossduckError:
    return CrossduckError(f"{bucket} holds {path}, which no export wrote. {_WAY_OUT}")


def _require_own_workbook(s3: Any, bucket: Bucket) -> None:
    exists = bucket.prefix in _listing(s3, bucket.name, bucket.prefix)
    if exists and not _is_marked(s3, bucket.name, bucket.prefix):
        raise CrossduckError(f"{bucket} is not as an export wrote it. {_WAY_OUT}")


def _survey(s3: Any, bucket: Bucket) -> _Earlier:
    paths = []
    for key in _listing(s3, bucket.name, bucket.key("")):
        path = key.removeprefix(bucket.key(""))
        if path != MANIFEST and not _DATA_KEY.fullmatch(path):
            raise _stranger(bucket, path)
        paths.append(path)
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        marks = pool.map(lambda path: _is_marked(s3, bucket.name, bucket.key(path)), paths)
        for path, is_marked in zip(paths, marks, strict=True):
            if not is_marked:
                raise _stranger(bucket, path)
    if MANIFEST not in paths:
        return _Earlier(set(paths), set(), None)
    manifest = s3.get_object(Bucket=bucket.name, Key=bucket.key(MANIFEST))
    listed = checksums_in(manifest["Body"].read()) or {}
    return _Earlier(set(paths), set(paths) & set(listed), manifest["ETag"])


def _publish(s3: Any, bucket: Bucket, draft: Path, earlier: _Earlier) -> None:
    from botocore.exceptions import BotoCoreError, ClientError

    manifest = json.loads((draft / MANIFEST).read_bytes())
    files = _name_for_content(manifest)
    missing = sorted(set(files) - earlier.listed)
    for done, path in enumerate(missing):
        report_progress("Uploading", done, len(missing))
        _upload(s3, bucket.name, bucket.key(path), draft / files[path])
    _switch(s3, bucket, manifest, earlier.manifest_etag)
    # The files of the export before stay, for whoever is reading them now.
    try:
        for path in sorted(earlier.paths - earlier.listed - set(files) - {MANIFEST}):
            s3.delete_object(Bucket=bucket.name, Key=bucket.key(path))
    except (BotoCoreError, ClientError):
        log.warning("The export is whole, but older files in %s could not be deleted.", bucket)


def _name_for_content(manifest: dict[str, Any]) -> dict[str, str]:
    """Rewrites the manifest's paths, and gives the old one for each new one."""
    moved = {}
    for resource in manifest["resources"]:
        content = json.dumps([(file["path"], file["sha256"]) for file in resource["files"]])
        folder = f"data/{hashlib.sha256(content.encode()).hexdigest()[:16]}/"
        resource["path"] = folder + resource["path"]
        for file in resource["files"]:
            moved[folder + file["path"]] = file["path"]
            file["path"] = folder + file["path"]
    return moved


def _upload(s3: Any, bucket: str, key: str, path: Path) -> None:
    """In parts, a few at a time. The object appears only when it is whole."""
    with path.open("rb") as file:
        s3.upload_fileobj(file, bucket, key, ExtraArgs={"Metadata": {_MARK: checksum(path)}})


def _switch(s3: Any, bucket: Bucket, manifest: dict[str, Any], etag: str | None) -> None:
    """Only if the manifest is still the one that was seen: another export may have tidied up."""
    from botocore.exceptions import ClientError

    body = (json.dumps(manifest, indent=2, ensure_ascii=False) + "\n").encode()
    request = {
        "Bucket": bucket.name,
        "Key": bucket.key(MANIFEST),
        "Body": body,
        "ContentType": "application/json",
        "Metadata": {_MARK: hashlib.sha256(body).hexdigest()},
    }
    try:
        s3.put_object(**request, **({"IfMatch": etag} if etag else {"IfNoneMatch": "*"}))
    except ClientError as error:
        if error.response["Error"].get("Code") != "NotImplemented":
            raise
        s3.put_object(**request)
