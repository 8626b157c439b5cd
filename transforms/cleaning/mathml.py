"""MathML on one line: 10^6, 1/2, √2, 14C."""

import re
from dataclasses import dataclass, field

_TAG = re.compile(r"<(/?)(?:\w+:)?([A-Za-z][\w-]*)((?:\s[^<>]*?)?)(/?)>")
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_UNSEEN = {"annotation", "annotation-xml", "mphantom"}
_TOKENS = {"mi", "mn", "mo", "ms", "mtext"}
# Invisible times, function application and their like.
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065))
_ONE_TERM = re.compile(r"(?:[-+−–±√]|&minus;|&#x2212;)?(?:[\w.′*∞]|&#?\w+;)*|\([^()]*\)")
_ONE_FACTOR = re.compile(r"√?(?:[0-9.]+|[^\W0-9][0-9′]*|&#?\w+;|.)(?:\^\w+)?|\([^()]*\)")
# A charge, a prime or an ordinal reads well without a mark.
_NO_EXPONENT = re.compile(r"[^\w&∞]*|[0-9][-+−]|st|nd|rd|th")
_ORDINAL_OR_SIGN = re.compile(r"[^\w&∞]*|st|nd|rd|th")
_OPEN_END = re.compile(r"(?:\^[-−]?|\w/|√)\w+$")
_ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}
# Each level copies the text within it, so deeper ones are read as plain text.
_DEEPEST = 100


@dataclass
class _Element:
    name: str
    attributes: str = ""
    parts: list[str] = field(default_factory=list)
    # Where mprescripts stands among the parts.
    prescripts_at: int | None = None


def linear(mathml: str) -> str:
    """Deposits are often not well-formed, so no XML parser would do. Entities stay as they are."""
    open_elements, done, too_deep = [_Element("math")], 0, 0

    def add_text(text: str) -> None:
        top = open_elements[-1]
        if text.strip():
            top.parts.append(text if top.name == "mtext" else text.strip(" \t\r\n"))
        elif text and top.name in _TOKENS:
            top.parts.append(" ")

    def close() -> None:
        element = open_elements.pop()
        parent = open_elements[-1]
        if element.name == "mprescripts":
            parent.prescripts_at = len(parent.parts)
            return
        written = _written(element)
        if parent.parts and parent.name in ("math", "mrow", "mstyle"):
            written = _set_apart(parent.parts[-1], written, element.name)
        parent.parts.append(written)

    for tag in _TAG.finditer(mathml):
        add_text(mathml[done : tag.start()])
        done = tag.end()
        closes, name, attributes, is_empty = tag.groups()
        if too_deep or (not closes and len(open_elements) > _DEEPEST):
            too_deep += -1 if closes else not is_empty
            continue
        if not closes:
            open_elements.append(_Element(name.lower(), attributes))
        if (closes or is_empty) and len(open_elements) > 1:
            close()
    add_text(mathml[done:])
    while len(open_elements) > 1:
        close()
    return "".join(open_elements[0].parts).translate(_INVISIBLE)


def _set_apart(previous: str, written: str, name: str) -> str:
    """One and a half is not eleven halves, and what follows an exponent is no part of it."""
    is_mixed = name == "mfrac" and previous[-1:].isdigit() and written[:1].isdigit()
    is_open = written[:1].isalnum() and _OPEN_END.search(previous[-12:])
    return f" {written}" if is_mixed or is_open else written


def _written(element: _Element) -> str:
    parts = element.parts
    match element.name, parts:
        case name, _ if name in _UNSEEN:
            return ""
        case "msup", [base, high]:
            return _raised(base, high)
        case "msub", [base, low]:
            return _lowered(base, low)
        case "msubsup" | "munderover", [base, low, high]:
            return _raised(_lowered(base, low), high)
        case "mmultiscripts", [_, *_]:
            return _with_scripts(parts, element.prescripts_at or len(parts))
        case "mfrac", [above, below]:
            return f"{_bracketed(above, _ONE_TERM)}/{_bracketed(below, _ONE_FACTOR)}"
        case "msqrt", _:
            return "√" + _bracketed("".join(parts), _ONE_TERM)
        case "mroot", [base, degree]:
            base = _bracketed(base, _ONE_TERM)
            return _ROOTS[degree] + base if degree in _ROOTS else f"{base}^(1/{degree})"
        case "mfenced", _:
            given: dict[str, str] = {
                key: a or b for key, a, b in _ATTRIBUTE.findall(element.attributes)
            }
            inner = given.get("separators", ",").strip()[:1].join(parts)
            return given.get("open", "(") + inner + given.get("close", ")")
        case "mtable", _:
            return "; ".join(parts)
        case "mtr", _:
            return " ".join(parts)
        case "mspace", _:
            return " "
    return "".join(parts)


def _with_scripts(parts: list[str], prescripts_at: int) -> str:
    """The base is followed by pairs of a subscript and a superscript."""
    base, after, before = parts[0], parts[1:prescripts_at], parts[prescripts_at:]
    written = _raised(_lowered(base, "".join(after[::2])), "".join(after[1::2]))
    low, high = "".join(before[::2]), "".join(before[1::2])
    return (f"^{high}_{low}" if low and high else high + low) + written


def _raised(base: str, high: str) -> str:
    unmarked = _ORDINAL_OR_SIGN if base[-1:].isdigit() else _NO_EXPONENT
    if not base.strip() or unmarked.fullmatch(high):
        return base + high
    return f"{base}^{high if _NO_EXPONENT.fullmatch(high) else _bracketed(high, _ONE_TERM)}"


def _lowered(base: str, low: str) -> str:
    return f"{base}_{low}" if base.isdigit() and low[:1].isdigit() else base + low


def _bracketed(text: str, plain: re.Pattern[str]) -> str:
    return text if plain.fullmatch(text.strip()) else f"({text})"
