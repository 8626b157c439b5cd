"""A Word document as lines, with the numbers that Word counts by itself, and its fields."""

import re
import zipfile
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from crossduck.staging.lists.running_text.lines import Line, with_link

# Bytes of XML. A thesis has a tenth of that.
_LARGEST_PART = 200_000_000
_LARGEST_EXPANSION = 500
# Tracked deletions, and a second copy of a drawing for older programs.
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr", "rPr")
_SIGNS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "tc": " "}
_LIST_FIELD = re.compile(r"ZOTERO_BIBL|CSL_BIBLIOGRAPHY|EN\.REFLIST|^\s*BIBLIOGRAPHY")
_HEADING = Line("", "References", is_heading=True)
_SECTION_BREAK = Line("", "#", is_heading=True)


@dataclass
class Document:
    body: list[Line] = field(default_factory=list)
    notes: list[Line] = field(default_factory=list)
    # The hidden instructions of its fields, in which reference managers keep their records.
    fields: list[str] = field(default_factory=list)


def is_word_file(archive: zipfile.ZipFile) -> bool:
    return any(name.startswith("word/document") for name in archive.namelist())


def read_word(archive: zipfile.ZipFile) -> Document:
    """Raises what zipfile and ElementTree raise, or a ValueError."""
    document = Document()
    main = min(name for name in archive.namelist() if name.startswith("word/document"))
    looks = _Looks(_part(archive, "word/styles.xml"), _part(archive, "word/numbering.xml"))
    for name in (main, "word/endnotes.xml", "word/footnotes.xml"):
        links = _part(archive, name.replace("word/", "word/_rels/") + ".rels")
        reader = _Reader(looks, {each.get("Id"): each.get("Target", "") for each in links})
        root = _part(archive, name)
        if name == main:
            reader.read(root)
            document.body = reader.lines
        elif notes := [note for note in root if note.get("type", "normal") == "normal"]:
            for number, note in enumerate(notes, 1):
                reader.label, reader.place = f"{number}. ", f"{note.tag} {number}"
                reader.read(note)
            document.notes += [_HEADING, *reader.lines]
        document.fields += reader.fields
    return document


def _part(archive: zipfile.ZipFile, name: str) -> Element:
    """Without namespaces, which differ between the two editions of the format."""
    if name not in archive.namelist():
        return Element("")
    member = archive.getinfo(name)
    if member.file_size > min(_LARGEST_PART, max(_LARGEST_EXPANSION * member.compress_size, 1e6)):
        raise ValueError(f"{name} unpacks to {member.file_size:,} bytes")
    root = ElementTree.fromstring(archive.read(name))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
    return root


def _setting(element: Element | None, path: str) -> str | None:
    found = None if element is None else element.find(path)
    return None if found is None else found.get("val")


class _Looks:
    """What styles and lists make of a paragraph."""

    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles}
        self._lists = {each.get("numId"): each for each in numbering.findall("num")}
        self._kinds = {each.get("abstractNumId"): each for each in numbering.findall("abstractNum")}
        self._counts: dict[str, int] = {}

    def is_heading(self, paragraph: Element) -> bool:
        style = _setting(paragraph, "pPr/pStyle")
        name = _setting(self._styles.get(style), "name") or style or ""
        is_outlined = self._inherited(paragraph, "pPr/outlineLvl") not in (None, "9")
        return is_outlined or name.lower().startswith("heading")

    def label(self, paragraph: Element) -> str:
        """Counts the paragraph, if it is in a numbered list."""
        list_id = self._inherited(paragraph, "pPr/numPr/numId")
        if list_id in (None, "0") or self._inherited(paragraph, "pPr/numPr/ilvl") not in (
            None,
            "0",
        ):
            return ""
        numbered = self._lists.get(list_id)
        kind = self._kinds.get(_setting(numbered, "abstractNumId"))
        if _setting(kind, "lvl/numFmt") == "bullet":
            return "- "
        start = _setting(numbered, "lvlOverride/startOverride") or _setting(kind, "lvl/start")
        number = self._counts[str(list_id)] = (
            self._counts.get(str(list_id), int(start or 1) - 1) + 1
        )
        return f"{number}. "

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        style = self._styles.get(_setting(paragraph, "pPr/pStyle"))
        return _setting(paragraph, path) or _setting(style, path)


class _Reader:
    def __init__(self, looks: _Looks, targets: dict[str | None, str]) -> None:
        self.lines: list[Line] = []
        self.fields: list[str] = []
        self.label = self.place = ""
        self._looks, self._targets = looks, targets
        self._parts: list[str] = []
        self._links: list[str] = []
        # The instructions of the fields that have begun and not yet ended.
        self._open: list[list[str]] = []
        self._paragraphs = 0
        self._has_list_ended = False

    def read(self, element: Element, *, is_in_row: bool = False) -> None:
        """A table's row is one line, since a list's numbers may stand in a column of their own."""
        if element.tag in _UNSEEN:
            return
        is_line = element.tag == "tr" and sum(cell.tag == "tc" for cell in element) > 1
        is_line |= element.tag == "p" and not is_in_row
        self._take(element)
        for child in element:
            self.read(child, is_in_row=is_in_row or (is_line and element.tag == "tr"))
        if is_line:
            self._end_paragraph(element)
        elif element.tag == "p":
            self._parts.append(" ")

    def _take(self, element: Element) -> None:
        match element.tag, element.get("fldCharType"):
            case "t", _:
                self._parts.append(element.text or "")
            case "hyperlink", _:
                self._links.append(self._targets.get(element.get("id"), ""))
            case "fldSimple", _:
                self._end_field(element.get("instr", ""))
            case "fldChar", "begin":
                self._open.append([])
            case "fldChar", "separate" if self._open and _LIST_FIELD.search(
                "".join(self._open[-1])
            ):
                self.lines.append(_HEADING)
            case "fldChar", "end" if self._open:
                self._end_field("".join(self._open.pop()))
            case "instrText", _ if self._open:
                self._open[-1].append(element.text or "")
            case "fldData", _:
                # Where EndNote keeps a long citation.
                self.fields.append(b64decode((element.text or "") + "==").decode(errors="replace"))
            case tag, _:
                self._parts.append(_SIGNS.get(tag, ""))

    def _end_field(self, instruction: str) -> None:
        self.fields.append(instruction)
        self._links += re.findall(r'^\s*+HYPERLINK "([^"]++)"', instruction)
        self._has_list_ended |= _LIST_FIELD.search(instruction) is not None

    def _end_paragraph(self, paragraph: Element) -> None:
        self._paragraphs += 1
        place = self.place or f"paragraph {self._paragraphs}"
        is_heading = self._looks.is_heading(paragraph)
        text = with_link("".join(self._parts), self._links)
        for number, line in enumerate(_filled_lines(text)):
            if not number and not is_heading:
                line, self.label = (self.label or self._looks.label(paragraph)) + line, ""
            self.lines.append(Line(place, line, 0, not number, is_heading))
        self.lines += [_SECTION_BREAK] * self._has_list_ended
        self._parts, self._links, self._has_list_ended = [], [], False


def _filled_lines(text: str) -> Iterator[str]:
    return filter(None, (" ".join(line.split()) for line in text.split("\n")))
