"""What stands between two texts once the tag between them is gone.

Some publishers' tools drop the spaces round a tag (`of<i>E. coli</i>in`), and others put each tag
on a line of its own, which adds spaces (`CO <sub>2</sub>`). Both are undone where that is plain.
"""

import re
from typing import NamedTuple

SUB, SUP, ITALIC, BOLD, CAPITALS, FORMULA = "sub", "sup", "italic", "bold", "capitals", "formula"


class StyledText(NamedTuple):
    """Text without the spaces round it, and the styles that it is set in."""

    text: str
    styles: frozenset[str]


# Words that are seldom the first or last part of a longer one.
_SMALL_WORDS = """
    about against among an and are as at between by during for from if in into is its of on or than
    that the their through to under using versus via was were with within without
"""
_SMALL = frozenset(_SMALL_WORDS.split())
# Set in italics within a word: transmembrane, endonuclease.
_PREFIXES = frozenset({"anti", "cis", "endo", "meta", "micro", "ortho", "para", "tert", "trans"})
# Left outside the italics of a word's stem.
_ENDINGS = frozenset({"s", "es", "e", "ae", "l", "n", "ed", "ing", "ly", "able", "ation", "ness"})
_BEGINNINGS = _PREFIXES | {"un", "re", "pre", "non", "sub", "co"}
_ELEMENT_NAMES = """
    Ac Ag Al Am Ar As At Au B Ba Be Bi Br C Ca Cd Ce Cf Cl Cm Co Cr Cs Cu Dy Er Eu F Fe Ga Gd Ge H
    He Hf Hg Ho I In Ir K Kr La Li Lu Mg Mn Mo N Na Nb Nd Ne Ni Np O Os P Pa Pb Pd Pm Po Pr Pt Pu
    Ra Rb Re Rh Rn Ru S Sb Sc Se Si Sm Sn Sr Ta Tb Tc Te Th Ti Tl Tm U V W Xe Y Yb Zn Zr
"""
_ELEMENT = f"(?:{'|'.join(_ELEMENT_NAMES.split())})"
_ISOTOPE = re.compile(rf"[1-9][0-9]{{1,2}}m? {_ELEMENT}(?![a-z])|[1-9] (?:H|He|Li|Be)(?![a-z])")
_ENDS_IN_ELEMENT = re.compile(rf"(?:{_ELEMENT}|\))$")
_ELEMENTS = re.compile(rf"(?:{_ELEMENT})+")
# What can close a formula without a subscript of its own. "In" or "NP" would start a new word.
_LAST_ELEMENTS = re.compile(r"(?:O|OH|S|Se|Te|N|P|C|H|F|Cl|Br|CN|COOH|Sn|Ge|Si|Al|Ga)\b")
_EXPONENT = re.compile(r"[-+−–]?(?:[0-9]|[nkx]$)")
_LETTERS = re.compile(r"[^\W\d_]*")
_ORDINALS = ("st", "nd", "rd", "th")
_HYPHENS = "-\u2010\u2011"


def gap(
    before: StyledText, left: StyledText, spaces: str, right: StyledText, after: StyledText
) -> str:
    """What to put between `left` and `right`, where the deposit has `spaces`."""
    opened, closed = right.styles - left.styles, left.styles - right.styles
    is_indented = "\n" in spaces
    if SUP in opened:
        return _before_superscript(left, spaces, right, after)
    if SUB in opened:
        is_index = is_indented or (
            right.text[0].isdigit() and _ENDS_IN_ELEMENT.search(left.text[-2:])
        )
        return "" if is_index and _last_word(left) not in _SMALL else spaces
    if is_indented:
        return "" if _belong_together(before, left, right, after) else " "
    if spaces:
        return spaces
    is_lost = (opened and _starts_a_word(left, right, opened)) or (
        closed and _ends_a_word(before, left, right, closed)
    )
    return " " if is_lost else ""


def _before_superscript(left: StyledText, spaces: str, right: StyledText, after: StyledText) -> str:
    is_isotope = _ISOTOPE.match(f"{right.text} {after.text[:3]}")
    if _last_word(left) in _SMALL and (spaces or is_isotope):
        return " "
    is_ten = left.text.endswith("10") and not left.text[-3:-2].isdigit()
    if is_isotope and not is_ten and (spaces or not left.text[-1].isdigit() or left.styles):
        return "" if "\n" in spaces and left.text[-1] in "([/" + _HYPHENS else spaces
    if spaces and "\n" not in spaces and not is_ten:
        return spaces
    # Without a mark, ten to the sixth would read as 106.
    return "^" if left.text[-1].isdigit() and _EXPONENT.match(right.text) else ""


def _belong_together(
    before: StyledText, left: StyledText, right: StyledText, after: StyledText
) -> bool:
    """Whether a line break at a tag is only the indentation's."""
    if left.text[-1] in "([{/‘“" or right.text[0] in ")]},;:/?!’”":
        return True
    if right.text[0] == ".":
        return not right.text[1:2].isdigit()
    if right.text[0] in _HYPHENS and right.text[1:2].isalpha():
        return True
    if left.text[-1] in _HYPHENS and left.text[-2:-1].isalnum():
        return True
    if SUP in left.styles - right.styles:
        is_power = before.text.endswith("10") and not before.text[-3:-2].isdigit()
        return not is_power and bool(_ISOTOPE.match(f"{left.text} {right.text[:3]}"))
    if SUB in left.styles - right.styles and _ENDS_IN_ELEMENT.search(before.text[-2:]):
        goes_on = SUB in after.styles and _ELEMENTS.fullmatch(right.text.lstrip("("))
        return bool(goes_on or _LAST_ELEMENTS.match(right.text))
    return False


def _starts_a_word(left: StyledText, right: StyledText, opened: frozenset[str]) -> bool:
    word, first = _last_word(left), _first_word(right)
    if FORMULA in opened:
        return word.lower() in _SMALL or _is_word(word, 3) or left.text[-1] in ",;:"
    if not first or (left.styles | right.styles) & {SUB, SUP}:
        return False
    if ITALIC not in opened:
        # Bold letters within words spell a trial's acronym, and small capitals a name's initial.
        is_whole = (
            first.isupper() if CAPITALS in opened else _is_phrase(right) or _is_word(first, 5)
        )
        return is_whole and (word in _SMALL or (_is_phrase(right) and _ends_a_phrase(left)))
    if word in _SMALL or (word.lower() in _SMALL and word.istitle() and len(first) > 1):
        return True
    if word.lower() in _BEGINNINGS:
        return False
    if _is_phrase(right) or _is_word(first, 5):
        return _ends_a_phrase(left)
    return len(first) > 2 and (_is_word(word, 4) or left.text[-1] in ",;")


def _ends_a_word(
    before: StyledText, left: StyledText, right: StyledText, closed: frozenset[str]
) -> bool:
    word, last = _first_word(right), _last_word(left)
    if (
        word.lower() == word.upper()
        or right.styles & {SUB, SUP}
        or left.text[-1] in "([/" + _HYPHENS
    ):
        return False
    if FORMULA in closed:
        return (word.islower() and len(word) > 1 and word not in _ORDINALS) or _is_word(word, 3)
    if SUB in closed or SUP in closed:
        return word in _SMALL or _is_word(word, 4)
    if left.text[-1] in ".:,;" and len(left.text) > 3:
        return True
    if ITALIC not in closed:
        is_whole = len(last) > 1 and last.isupper() if CAPITALS in closed else _is_word(last, 5)
        return (is_whole and word in _SMALL) or (_is_phrase(left) and _is_word(word, 2))
    if word in _SMALL or (left.text == "via" and _is_word(word, 3)):
        return True
    if _is_phrase(left) or (_is_word(last, 5) and last.lower() not in _PREFIXES):
        return word not in _ENDINGS
    return (
        _is_word(word, 4)
        and ((len(left.text) > 2 and left.text.isupper()) or _last_word(before) in _SMALL)
        and left.text.lower() not in _PREFIXES
        and left.text not in ("μ", "µ")
    )


def _last_word(styled: StyledText) -> str:
    found = _LETTERS.match(styled.text[:-20:-1])
    return found[0][::-1] if found else ""


def _first_word(styled: StyledText) -> str:
    found = _LETTERS.match(styled.text)
    return found[0] if found else ""


def _is_word(letters: str, shortest: int) -> bool:
    """In a script with case; Chinese and Japanese put no spaces between words."""
    return len(letters) >= shortest and letters[1:].islower()


def _is_phrase(styled: StyledText) -> bool:
    return " " in styled.text or (styled.text[-1] in ".:" and len(styled.text) > 3)


def _ends_a_phrase(styled: StyledText) -> bool:
    word = _last_word(styled)
    return (
        styled.text[-1] in ".,;:)"
        or word == "a"
        or (len(word) > 1 and word.lower() != word.upper())
    )
