"""Talking to S3 and to the stores that resemble it."""

import base64
import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from crossduck.core.errors import CrossduckError

RACE = "Another export wrote there in the meantime, and stands. Run this one again."
_CHECK_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
_ADVICE = {
    "NoSuchBucket": "Create the bucket first, or correct its name.",
    "AccessDenied": "The keys must be allowed to list, get, put and delete objects there.",
    "InvalidAccessKeyId": _CHECK_KEYS,
    "SignatureDoesNotMatch": _CHECK_KEYS,
    "NoCredentialsError": _CHECK_KEYS,
    "PartialCredentialsError": _CHECK_KEYS,
    "ProfileNotFound": _CHECK_KEYS,
    "ExpiredToken": "Renew AWS_SESSION_TOKEN.",
    "PreconditionFailed": RACE,
    "ConditionalRequestConflict": RACE,
}


@contextmanager
def connected(place: object, s3: Any = None) -> Iterator[Any]:
    """Of an error, only the name is passed on. Its text can quote a key, or an address with one."""
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield s3 or _client()
    except (BotoCoreError, ClientError, ValueError) as error:
        cause = error_name(error)
        advice = _ADVICE.get(cause, "Check AWS_ENDPOINT_URL, the region and the network.")
        raise CrossduckError(f"Cannot export to {place}: {cause}. {advice}") from None


def error_name(error: Exception) -> str:
    response = getattr(error, "response", None) or {}
    return str(response.get("Error", {}).get("Code") or type(error).__name__)


def _client() -> Any:
    import boto3
    import botocore.session
    from botocore.config import Config

    # At DEBUG it logs each request's headers, with the key's id and the session token.
    logging.getLogger("botocore").setLevel(logging.WARNING)
    session = botocore.session.get_session()
    # Unless the user asks for them: many stores refuse the library's newer checksums.
    checksums = {
        setting: "when_required"
        for setting in ("request_checksum_calculation", "response_checksum_validation")
        if f"AWS_{setting.upper()}" not in os.environ and setting not in session.get_scoped_config()
    }
    config = Config(connect_timeout=10, retries={"mode": "standard"}, **checksums)
    client = boto3.Session(botocore_session=session).client("s3", config=config)
    if client.meta.config.request_checksum_calculation == "when_required":
        for operation in ("PutObject", "UploadPart"):
            client.meta.events.register(f"before-call.s3.{operation}", _add_md5)
    return client


def _add_md5(params: dict[str, Any], **_: object) -> None:
    """Every store takes this checksum, and a bucket with Object Lock demands one."""
    body, digest = params["body"], hashlib.md5(usedforsecurity=False)
    start = body.tell()
    while block := body.read(1 << 20):
        digest.update(block)
    body.seek(start)
    params["headers"]["Content-MD5"] = base64.b64encode(digest.digest()).decode()
