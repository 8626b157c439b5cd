"""Word documents, with the markup that Word and the reference managers write."""

import json
import zipfile
from xml.sax.saxutils import escape

_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
)
HEADING = '<w:pStyle w:val="Heading1"/>'
NUMBERED = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'


def run(text):
    """Word cuts text into runs anywhere."""
    halves = text[: len(text) // 2], text[len(text) // 2 :]
    return "".join(f'<w:r><w:t xml:space="preserve">{escape(each)}</w:t></w:r>' for each in halves)


def paragraph(*parts, looks=""):
    runs = "".join(part if part.startswith("<w:") else run(part) for part in parts)
    return f"<w:p><w:pPr>{looks}</w:pPr>{runs}</w:p>"


def field_mark(kind, inside=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}">{inside}</w:fldChar></w:r>'


def field_start(instruction):
    halves = instruction[:20], instruction[20:]
    code = "".join(f"<w:r><w:instrText>{escape(each)}</w:instrText></w:r>" for each in halves)
    return field_mark("begin") + code + field_mark("separate")


def field(instruction, shown):
    return field_start(instruction) + run(shown) + field_mark("end")


def zotero_citation(shown, *items):
    cited = {"citationItems": [{"id": n, "itemData": item} for n, item in enumerate(items)]}
    return field(f" ADDIN ZOTERO_ITEM CSL_CITATION {json.dumps(cited)} ", shown)


def save_word(path, *paragraphs, endnotes=(), footnotes=()):
    parts = {
        "document": f"<w:body>{''.join(paragraphs)}</w:body>",
        "numbering": '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/>'
        '<w:numFmt w:val="decimal"/></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
    }
    for tag, notes in (("endnote", endnotes), ("footnote", footnotes)):
        parts[f"{tag}s"] = f'<w:{tag} w:type="separator"><w:p/></w:{tag}>' + "".join(
            f"<w:{tag}>{note}</w:{tag}>" for note in notes
        )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {_NAMESPACES}>{body}</w:{name}>")
    return path
