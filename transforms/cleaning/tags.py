"""HTML, JATS, MathML and TeX wrappers out of one text."""

import re

from crossduck.transforms.cleaning import mathml, word_gaps
from crossduck.transforms.cleaning.word_gaps import StyledText

# Only known or namespaced tags count as markup, so that `List<T>` and `a<b, c>d` survive.
BLOCKS = (
    "abstract|blockquote|body|br|break|caption|center|col|colgroup|dd|def|def-item|def-list|"
    "disp-formula|disp-quote|div|dl|dt|fig|figure|fn|h1|h2|h3|h4|h5|h6|head|hr|html|label|li|"
    "list|list-item|ol|p|para|pre|sec|section|table|table-wrap|table-wrap-foot|"
    "tbody|td|term|tfoot|th|thead|title|tr|ul"
)
_INLINES = (
    "a|alternatives|b|big|bold|cite|code|em|email|emph|ext-link|font|formula|graphic|i|img|inf|"
    "inline-formula|inline-graphic|it|italic|monospace|named-content|overline|ovl|roman|sans-serif|"
    "sc|scp|small|span|strike|strong|styled-content|sub|subscript|sup|superscript|tex|tex-math|tt|"
    "u|underline|uri|xref|math|semantics|none|m[inos]|menclose|mfenced|mfrac|mmultiscripts|mover|"
    "mpadded|mphantom|mprescripts|mroot|mrow|mspace|msqrt|mstyle|msub|msubsup|msup|mtable|mtd|"
    "mtext|mtr|munder|munderover"
)
_STYLES = {
    **dict.fromkeys(("sub", "subscript", "inf"), word_gaps.SUB),
    **dict.fromkeys(("sup", "superscript"), word_gaps.SUP),
    **dict.fromkeys(("i", "it", "italic", "em", "emph", "cite"), word_gaps.ITALIC),
    **dict.fromkeys(("b", "bold", "strong"), word_gaps.BOLD),
    **dict.fromkeys(("sc", "scp"), word_gaps.CAPITALS),
    **dict.fromkeys(("formula", "tex", "tex-math", "ext-link", "uri"), word_gaps.FORMULA),
}
_NAMESPACE = r"[a-z][a-z0-9]*:"
_KEY, _QUOTED = r"[a-z_][a-z0-9_:.-]*\s*=\s*", r"""(?:"[^"]*"|'[^']*')"""
TAG_END = rf"""(?:\s+(?:{_KEY}{_QUOTED})*{_KEY}(?:{_QUOTED}|[^\s<>"']+))*\s*/?>"""
HEADING = re.compile(
    rf"(?i)^\s*(?:<(?:{_NAMESPACE})?sec{TAG_END}\s*)?"
    rf"<(?:{_NAMESPACE})?title>\s*abstract[.:]?\s*</(?:{_NAMESPACE})?title>"
)
_BLOCK_NAMES = {*BLOCKS.split("|")}
_TAG = re.compile(rf"(?ai)<(/?)(?:{_NAMESPACE}([a-z][a-z0-9-]*)|({_INLINES}|{BLOCKS}))({TAG_END})")
_CLOSING_TAG = re.compile(r"</([A-Za-z][A-Za-z0-9_-]*)>")
_ANY_TAG = re.compile(r"</?([A-Za-z][A-Za-z0-9_-]*)(?:\s[^<>]*)?>")
# One that is never closed takes the rest of the text, or each such would scan it again.
_CDATA = re.compile(
    r"(?s)<\?CDATA\s(.*?)\?>|<!(?:--\s*)?\[CDATA\[(.*?)\]\](?:\s*--)?>"
    r"|(?P<unclosed><\?CDATA\s.*|<!(?:--\s*)?\[CDATA\[.*)"
)
_UNSEEN = re.compile(
    r"(?is)<!--.*?-->|<\?[a-z].*?\?>|<!\[CDATA\[|\]\]>|(?P<unclosed><!--.*|<\?[a-z].*)"
)
_MATH = re.compile(r"(?is)<(?:\w+:)?math(?:\s[^<>]*)?(?<!/)>(.*?)(?:</(?:\w+:)?math>|$)")
# A formula often comes twice, as MathML and as TeX.
_TEX = r"<(?:jats:)?tex-math[^<>]*>[^<]*</(?:jats:)?tex-math>"
_BETWEEN = r"\s*(?:<(?:jats:)?inline-graphic[^<>]*>\s*)?"
_SECOND_FORMULA = re.compile(
    rf"{_TEX}{_BETWEEN}(<(?:\w+:)?math)|(</(?:\w+:)?math>){_BETWEEN}{_TEX}"
)
_TEX_TEXT = r"(?:(?!\\documentclass|\\begin\{document\}).)*?"
_TEX_DOCUMENT = re.compile(
    rf"(?s)\\documentclass{_TEX_TEXT}\\begin\{{document\}}({_TEX_TEXT})\\end\{{document\}}"
)
# APS sets only the script as a formula, after a base that is plain text.
_LONE_SCRIPT = re.compile(r"\s*(?:<(?:\w+:)?mrow>\s*)?<(?:\w+:)?m(su[bp])>\s*<(?:\w+:)?mrow\s*/>")
# Most tags have a space or a mark on both sides, or close a formula such as CO2, and just go.
_PLAIN_SPAN = re.compile(
    r"<(?:(?<![^ (\[]<)(?<!\s\s<)(?<!\n <)((?:jats:)?(?:i|b|em|italic|bold|scp))"
    r"|(?<=[A-Z]<)((?:jats:)?su[bp]))>"
    r"([^<\s](?:[^<]*[^<\s])?)</(?:\1|\2)>(?=[ ,.;:)\]]|$)(?!\s\s)"
)
# A control character, which ends up as a space that no rule for inline tags removes.
BLOCK_END = "\x1e"
_NO_TEXT = StyledText("", frozenset())


def without_tags(text: str) -> str:
    """Entities stay, and spaces may be left over."""
    if "<!" in text or "<?" in text:
        text = _UNSEEN.sub(r"\g<unclosed>", _CDATA.sub(_escaped_content, text))
    if "math>" in text or "\\documentclass" in text:
        text = _TEX_DOCUMENT.sub(r"\1", _SECOND_FORMULA.sub(r"\1\2", text))
        text = _MATH.sub(_formula, text)
    text = _PLAIN_SPAN.sub(_content, HEADING.sub("", text))
    if "<" in text:
        text = _joined(*_styled_texts(text))
    # A name that nobody listed is markup too where the same text closes it.
    if "</" in text and (closed := set(_CLOSING_TAG.findall(text))):
        return _ANY_TAG.sub(lambda tag: " " if tag[1] in closed else tag[0], text)
    return text


def _content(span: re.Match[str]) -> str:
    return span[3]


def _escaped_content(cdata: re.Match[str]) -> str:
    """Publishers wrap whole abstracts too, whose tags are tags."""
    if cdata["unclosed"]:
        return cdata[0]
    content = cdata[1] or cdata[2] or ""
    return content if "</" in content else content.replace("<", "&lt;")


def _formula(math: re.Match[str]) -> str:
    written = mathml.linear(math[1])
    script = _LONE_SCRIPT.match(math[1])
    tag = script[1] if script and not re.search("[A-Za-z]", written[1:]) else "formula"
    return f"<{tag}>{written.replace('<', '&lt;')}</{tag}>"


def _styled_texts(text: str) -> tuple[list[StyledText], list[str]]:
    """The text between tags, and the spaces before each."""
    texts: list[StyledText] = []
    gaps: list[str] = []
    spaces = ""
    depths: dict[str, int] = {}
    pieces = [*_TAG.split(text), "", "", "", ""]
    for at in range(0, len(pieces), 5):
        piece, closes, namespaced, bare, end = pieces[at : at + 5]
        if words := piece.strip():
            start = piece.index(words[0])
            gaps.append(spaces + piece[:start])
            texts.append(StyledText(words, frozenset(depths)))
            spaces = piece[start + len(words) :]
        else:
            spaces += piece
        name = (namespaced or bare).lower()
        if style := _STYLES.get(name):
            depth = depths.pop(style, 0) + (-1 if closes else not end.endswith("/>"))
            if depth > 0:
                depths[style] = depth
        elif name in _BLOCK_NAMES:
            spaces += BLOCK_END
    return texts, gaps


def _joined(texts: list[StyledText], gaps: list[str]) -> str:
    padded = [_NO_TEXT, *texts, _NO_TEXT]
    parts = [styled.text for styled in texts[:1]]
    for at in range(1, len(texts)):
        before, left, right, after = padded[at - 1 : at + 3]
        spaces = gaps[at]
        if BLOCK_END not in spaces:
            spaces = word_gaps.gap(before, left, spaces, right, after)
        parts += spaces, right.text
    return "".join(parts)
