"""What a file is. Content decides what is data; a name only decides how bad the rest is."""

import re

from crossduck.staging.files.byte_streams import HEAD
from crossduck.staging.kinds import KINDS, works
from crossduck.staging.kinds.declaration import Kind
from crossduck.staging.limits import FETCH_AGAIN
from crossduck.staging.records import Damage, Stray

TOOL_FOLDERS = frozenset(
    {"__MACOSX", "__pycache__", ".git", ".hg", ".svn", ".venv", ".ipynb_checkpoints"}
)
HTML = re.compile(rb"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype html|!--|html|head|body|h1|title)")

_WRAPPER_SUFFIXES = re.compile(r"(\.(gz|gzip|zstd?|bz2|xz|part|partial|crdownload|!qb))+$")
_DATA_SUFFIX = re.compile(r"\.(json|jsonl|ndjson|ldjson|tar|tgz|tzst|zip|7z|rar|lz4)$")
_PROSE_OR_CODE = re.compile(
    r"(readme|licen[cs]e|copying|notice|changelog|changes|authors|citation|makefile|dockerfile"
    r"|manifest|checksums?|(md5|sha\d*)sums?|_success)(\.txt)?"
    r"|\.[^.]*|.*\.(md|rst|py|r|rmd|sh|js|sql|toml|ya?ml|ipynb)"
)
_TOOL_FILES = re.compile(
    r"\._.*|\.ds_store|thumbs\.db|desktop\.ini|.*\.ipynb|(data)?package(-lock)?\.json"
)
_OPENS_AS_JSON = re.compile(rb'(\[\s*)*(\{\s*("|\}|$)|\[\s*(\]\s*)?$|\[\s*\]\s*[\[{,])')
_WORK_LINE = re.compile(rb'(?m)^\s?[{\[].*"(DOI|indexed|message-type)"\s*:')
_CROSSREF_XML = re.compile(rb"crossref_result|doi_batch|doi_record|crossref\.org/(xs|s|qrs)chema")
_ONLY_CROSSREF = "crossduck reads Crossref's JSON only, so get these DOIs with `crossduck fetch`"
_OTHER_SERVICES = {
    "OpenAlex": re.compile(rb'"id"\s*:\s*"https:\\?/\\?/openalex\.org|"db_response_time_ms"'),
    "DataCite": re.compile(
        rb'"type"\s*:\s*"dois"|"resourceTypeGeneral"|"publicationYear"|api\.datacite\.org'
    ),
}
_ROR_CSV = re.compile(rb"id,.*\r?\nhttps://ror\.org/")
_UNREAD_ARCHIVES = {b"7z\xbc\xaf\x27\x1c": "7z", b"Rar!\x1a\x07": "RAR", b"\x04\x22\x4d\x18": "LZ4"}
_OFFICE_MEMBERS = (b"[Content_Types].xml", b"_rels/", b"xl/_rels/", b"docProps/", b"mimetype")
_OTHER_FORMATS = {
    b"%PDF": "a PDF file",
    b"PAR1": "a Parquet file",
    b"d8:announce": "a torrent file",
    b"#!": "a script",
}


def file_name(name: str) -> str:
    return re.split(r"[/\\]", name)[-1].lower()


def is_litter(name: str, *, in_archive: bool) -> bool:
    """What operating systems and tools leave beside data, often under the data's own suffix."""
    if in_archive and not TOOL_FOLDERS.isdisjoint(re.split(r"[/\\]", name)):
        return True
    return _TOOL_FILES.fullmatch(file_name(name)) is not None


def is_named_as_data(name: str) -> bool:
    """Such a file is never skipped as a stray: if it cannot be read, data may be lost."""
    bare = _WRAPPER_SUFFIXES.sub("", file_name(name))
    if _DATA_SUFFIX.search(bare):
        return True
    return "." not in bare and not _PROSE_OR_CODE.fullmatch(bare)


def is_office_document(head: bytes) -> bool:
    """Known by the name of the zip's first member, which stands at byte 30."""
    return head.startswith(_OFFICE_MEMBERS, 30)


def not_data(name: str, member: str, what: str, next_step: str) -> Stray | Damage:
    if is_named_as_data(name):
        return Damage(member, f"it is {what}; {next_step}")
    return Stray(member, what)


def recognise(head: bytes, name: str, member: str) -> Kind | Stray | Damage:
    """Judge by the first HEAD bytes, unpacked and in UTF-8."""
    text = head.lstrip(b" \t\r\n\x1e\xef\xbb\xbf")
    if not text and len(head) < HEAD and file_name(name).endswith(".csv"):
        return Damage(member, f"it is empty; {FETCH_AGAIN}")
    if not text:
        return works.KIND if len(head) == HEAD else not_data(name, member, "empty", FETCH_AGAIN)
    if _OPENS_AS_JSON.match(text):
        return _claimant(head, is_json=True) or _other_service(text, member) or works.KIND
    if _PROSE_OR_CODE.fullmatch(_WRAPPER_SUFFIXES.sub("", file_name(name))):
        return Stray(member, "text or code, not Crossref data")
    if kind := _claimant(head, is_json=False):
        return kind
    is_page = file_name(name).endswith((".html", ".htm"))
    if not is_page and _WORK_LINE.search(text):
        return works.KIND
    if HTML.match(text):
        if is_page:
            return Stray(member, "an HTML page, not Crossref JSON")
        return Damage(member, "it is an HTML page, probably a saved error; download it again")
    if text.startswith(b"<"):
        if _CROSSREF_XML.search(text):
            return Damage(member, f"it is Crossref XML; {_ONLY_CROSSREF}")
        return not_data(name, member, "XML, not Crossref JSON", "leave it out")
    return _binary_or_text(head, name, member)


def _claimant(head: bytes, *, is_json: bool) -> Kind | None:
    asked = (kind for kind in KINDS.values() if (kind.read is None) == is_json)
    return next((kind for kind in asked if kind.recognises and kind.recognises(head)), None)


def _other_service(text: bytes, member: str) -> Damage | None:
    if not re.search(rb'"(DOI|message-type)"\s*:', text):
        for service, sign in _OTHER_SERVICES.items():
            if sign.search(text):
                return Damage(member, f"it is {service} JSON; {_ONLY_CROSSREF}")
    return None


def _binary_or_text(head: bytes, name: str, member: str) -> Kind | Stray | Damage:
    for magic, archive in _UNREAD_ARCHIVES.items():
        if head.startswith(magic):
            return Damage(member, f"it is packed with {archive}; unpack it and load its files")
    for magic, what in _OTHER_FORMATS.items():
        if head.startswith(magic):
            return not_data(name, member, f"{what}, not Crossref JSON", "leave it out")
    if not head.strip(b"\x00"):
        return not_data(name, member, "filled with zero bytes", "finish the download")
    if b"\x00" in head:
        return not_data(name, member, "binary, not Crossref JSON", FETCH_AGAIN)
    if is_named_as_data(name):
        # Its first lines may be bad ones. The JSON reader gives up if no work follows.
        return works.KIND
    if _ROR_CSV.match(head):
        return Stray(member, "ROR's dump as CSV; crossduck reads the JSON of the same zip")
    if file_name(name).endswith((".csv", ".tsv")):
        known = " or ".join(kind.title for kind in KINDS.values() if kind.read)
        return Stray(member, f"a table without the header of {known}")
    return Stray(member, "text, not Crossref JSON")
