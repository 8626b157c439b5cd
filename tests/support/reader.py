"""Small invented inputs for the readers' tests."""

import io
import json
import tarfile
import zipfile

from crossduck.core.settings import Limits
from crossduck.staging.files.reader import read_records
from crossduck.staging.records import Damage, Record

WORKS = [
    {"DOI": "10.5555/a", "title": ['Größe \u2028 and \u0085 {[ "quoted" \\'], "score": 1.5},
    {"title": ["水 😀 ]}"], "DOI": "10.5555/b", "reference": [{"key": "r", "DOI": "10.5555/a"}]},
    {"DOI": "10.5555/c", "issued": {"date-parts": [[None]]}, "status": "failed", "items": []},
]


def dumps(value, **options):
    return json.dumps(value, **{"ensure_ascii": False, **options}).encode()


def lines(values):
    return b"".join(dumps(value) + b"\n" for value in values)


def response(message_type, message):
    return {"status": "ok", "message-type": message_type, "message": message}


def page(items, message_type="work-list"):
    return response(message_type, {"facets": {}, "items": items, "query": {"start-index": 0}})


def tar(*members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def zipped(*members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return packed.getvalue()


def read(folder, data, name="input.json", skip=(), **limits):
    path = folder / "stored"
    path.write_bytes(data)
    return list(read_records(path, name, Limits(**limits), skip))


def values(found, kind="work"):
    """The records' values, given that all keep the reader's promises."""
    assert all(isinstance(record, Record) and record.kind == kind for record in found), found
    assert not any(b"\n" in record.text or b"\r" in record.text for record in found)
    assert len({(record.member, record.number) for record in found}) == len(found)
    return [json.loads(record.text.decode()) for record in found]


def damage(found):
    (only,) = [entry for entry in found if isinstance(entry, Damage)]
    return only
