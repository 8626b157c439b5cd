"""Titles and abstracts as plain text."""

import html
import html.entities
import re

import polars as pl

# Only known or namespaced tags count as markup, so that `List<T>` and `a<b, c>d` survive.
_BLOCKS = (
    "abstract|blockquote|body|br|break|caption|center|col|colgroup|dd|def|def-item|def-list|"
    "disp-formula|disp-quote|div|dl|dt|fig|figure|fn|h[1-6]|head|hr|html|label|li|list|list-item|"
    "ol|p|para|pre|sec|section|table|table-wrap|table-wrap-foot|tbody|td|term|tfoot|th|thead|"
    "title|tr|ul"
)
_INLINES = (
    "a|alternatives|b|big|bold|cite|code|em|email|emph|ext-link|font|formula|graphic|i|img|inf|"
    "inline-formula|inline-graphic|it|italic|monospace|named-content|overline|ovl|roman|sans-serif|"
    "sc|scp|small|span|strike|strong|styled-content|sub|subscript|sup|superscript|tex|tex-math|tt|"
    "u|underline|uri|xref|math|semantics|none|m[inos]|menclose|mfenced|mfrac|mmultiscripts|mover|"
    "mpadded|mphantom|mprescripts|mroot|mrow|mspace|msqrt|mstyle|msub|msubsup|msup|mtable|mtd|"
    "mtext|mtr|munder|munderover"
)
_NAMESPACE = r"[a-z][a-z0-9]*:"
_TAG_END = r"""(?:\s+[a-z_][a-z0-9_:.-]*\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>"']+))*\s*/?>"""
_BLOCK_TAGS = rf"(?i)(?:</?(?:{_NAMESPACE})?(?:{_BLOCKS}){_TAG_END}\s*)+"
_OTHER_MARKUP = (
    rf"(?is)</?(?:{_NAMESPACE}[a-z][a-z0-9-]*|{_INLINES}){_TAG_END}"
    r"|<!--.*?-->|<\?[a-z].*?\?>|<!\[CDATA\[|\]\]>"
)
_CLOSING_TAG = re.compile(r"</([A-Za-z][A-Za-z0-9_-]*)>")
_ANY_TAG = re.compile(r"</?([A-Za-z][A-Za-z0-9_-]*)(?:\s[^<>]*)?>")
_HEADING = (
    rf"(?i)^\s*(?:<(?:{_NAMESPACE})?sec{_TAG_END}\s*)?"
    rf"<(?:{_NAMESPACE})?title>\s*abstract[.:]?\s*</(?:{_NAMESPACE})?title>"
)
# Without a mark, ten to the sixth would read as 106.
_POWER = rf"([0-9])<(?:{_NAMESPACE})?(?:sup|superscript)>\s*([-+−–]?[0-9])"
# A formula often comes twice, as MathML and as TeX.
_TEX = r"<(?:jats:)?tex-math[^>]*>(?:[^<]|<[^/])*</(?:jats:)?tex-math>"
_SECOND_FORMULA = (
    rf"(?s){_TEX}\s*(<(?:\w+:)?math)|(</(?:\w+:)?math>)\s*{_TEX}"
    r"|<(?:\w+:)?annotation(?:-xml)?[\s>].*?</(?:\w+:)?annotation(?:-xml)?>"
)
_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_SPACING = r"[\s\p{Cc}]{2,}|[[\s\p{Cc}]--[ ]]"
# Real records are escaped up to three times over.
_ESCAPE_LEVELS = 4


def plain_text(value: pl.Expr) -> pl.Expr:
    spaced = value.map_batches(_without_markup, return_dtype=pl.String)
    tidy = spaced.str.replace_all(_SPACING, " ").str.strip_chars()
    return tidy.replace("", None)


def _without_markup(values: pl.Series) -> pl.Series:
    marked = values.str.contains("[<&]").arg_true()
    if marked.is_empty():
        return values
    return values.clone().scatter(marked, _unescaped(_without_tags(values.gather(marked))))


def _without_tags(values: pl.Series) -> pl.Series:
    values = (
        values.str.replace(_HEADING, "")
        .str.replace_all(_SECOND_FORMULA, "$1$2")
        .str.replace_all(_POWER, "$1^$2")
        .str.replace_all(_BLOCK_TAGS, " ")
        .str.replace_all(_OTHER_MARKUP, "")
    )
    rare = values.str.contains(_CLOSING_TAG.pattern).arg_true()
    if rare.is_empty():
        return values
    return values.scatter(rare, [_without_paired_tags(text) for text in values.gather(rare)])


def _without_paired_tags(text: str) -> str:
    """A name that nobody listed is markup too where the same text closes it."""
    closed = set(_CLOSING_TAG.findall(text))
    return _ANY_TAG.sub(lambda tag: " " if tag[1] in closed else tag[0], text)


def _unescaped(values: pl.Series) -> pl.Series:
    for _ in range(_ESCAPE_LEVELS):
        found = values.str.extract_all(_ENTITY).explode().drop_nulls().unique()
        letters = {
            entity: html.unescape(entity)
            for entity in found
            if entity[1] == "#" or entity[1:] in html.entities.html5
        }
        if not letters:
            break
        values = values.str.replace_many(letters)
        # Escaped brackets are markup only with such evidence; `&lt;b&gt;` alone may be a mean.
        tagged = values.str.contains(r"(?i)</[a-z]|/>|<br>|^\s*<(?:p|div)[\s>]").arg_true()
        if not tagged.is_empty():
            values = values.scatter(tagged, _without_tags(values.gather(tagged)))
    return values
