"""The wording of statements, as patterns for text in lower case and without accents.

English comes first, then German, French, Spanish, Portuguese, Italian, Turkish and Russian.
"""

from typing import NamedTuple

from crossduck.warehouse.sqltext import literal


class Wording(NamedTuple):
    # That there is nothing.
    denial: str
    # That there is something. It counts only outside a negation.
    affirmation: str
    # That there is something, even within a negation.
    admission: str


_NOT = (
    r"(?:\b(?:no|not|none|non [acehrs]\w*|neither|nothing|never|without|absence|free (?:of|from)"
    r"|den(?:y|ies)|cannot|unaware|kein\w*|nicht|ohne|aucun\w*|pas|sans|sin|ningun\w*|nao|nenhum\w*"
    r"|sem|nessun\w*|ausencia|assenza|inexist\w+)\b|n['’]t\b|отсутств|(?:^| )(?:не|нет) )"
)
_NEAR = "[^.;]{0,120}"
_TURKISH_NOT = r"(?:yok|olmadig|bulunma[dm]|[ae]m[ae]mis|[ln]m[ae]mis|gerekme)"
_DOES_NOT_APPLY = (
    r"\b(?:(?:not|non?)[ -]?appli?c\w+|inapplicable|n/a|not relevant|(?:not|n['’]t) apply"
    r"|nothing to (?:declare|disclose|report)|nicht (?:zutreffend|anwendbar)|entfallt|sans objet"
    r"|(?:no|nao) (?:se )?(?:aplica|procede))"
    r"|(?:^|:)\W*(?:n\W?a|no|none|nil|nothing|keine?r?|aucune?|neant|ningun[oa]|nenhuma?|nao ha"
    r"|nessun[oa]|yok(?:tur)?|нет|отсутству[ею]т)(?: (?:to )?(?:declared?|disclosed?|report(?:ed)?"
    r"|stated|known))?\W*(?:$|[.;])|^there (?:is|are|was|were) none|не применимо"
)
_INTEREST = (
    r"(?:conflict|compet|interes|interet|conflit|disclos|declare|relationship|affiliation|financial"
    r"|\bcois?\b|\bties\b|cikar|конфликт)"
)
_MONEY = (
    r"(?:fund|grant|financ|finanz|support|sponsor|forder|subven|fomento|destek|финанс|поддержк)"
)
_SUBJECTS = (
    r"(?:human|animal|participant|patient|subjects|individual|person|identif|vertebrate|in vivo"
    r"|clinical|menschen|tieren|humain|animaux|animais|люд|животн)"
)
_DATA = r"(?:data|daten|donnees|datos|dados|dati\b|code|materials|данны)"

_RESEARCH_ETHICS = Wording(
    rf"{_NOT}{_NEAR}(?:requir|need|necess|neces|applic|erforderlich|notwendig|{_SUBJECTS}"
    rf"|ethical (?:issue|concern|conflict|consideration|implication|problem)|{_INTEREST})"
    r"|\bunnecessary",
    r"\b(?:approved|obtained|granted|signed|gave|given|provided? (?:\w+ ){0,3}consent|consented"
    r"|(?:were|was|been) (?:followed|informed|respected)|in (?:accordance|compliance|line) with"
    r"|compl(?:ied|ies|y) with|adhered?s? to|helsinki|received (?:\w+ ){0,3}approval"
    r"|genehmig|zugestimmt|eingeholt|im einklang|approuv|obtenu|aprobad|aprovad|approvat|obtuv"
    r"|obtid|onay\w* alin(?:di|mis)|одобрен[ оа.]|получено)",
    r"\bwaive|\bexempt|\b(?:irb|board|approval|protocol|reference) number",
)
WORDINGS = {
    "conflict": Wording(
        rf"{_NOT}{_NEAR}(?:{_INTEREST}|{_MONEY})"
        rf"|{_INTEREST}{_NEAR}(?:\bnone\b|not exist|{_TURKISH_NOT}|отсутств|нет|besteh\w+ nicht)",
        r"\b(?:receiv(?:ed|es|ing)|employ(?:ee|ed|er)|consult|honorar|advis[eo]r|speaker|lectur"
        r"|(?:share|stock)holder|stocks?\b|shares\b|equity|royalt|patent|inventor|founde[dr]"
        r"|cofounde[dr]|editor(?:ial board|s?\b[ -](?:in|of|for|at|and))"
        r"|(?:associate|guest|section|deputy|an) editor"
        r"|board member|member of|serve[ds]|(?:owns|holds|works (?:for|at))\b|fees\b|paid\b|ceo\b"
        r"|reports? (?:\w+ ){0,2}(?:grants?|support|funding)|(?:grants?|support|funding) from"
        r"|affiliated|the following|erhielt|erhalten|berat|vortrag|mitarbeiter|angestellt"
        r"|herausgeber|a recu|ha recibido|recebeu|ha ricevuto|получ[аи]л|является)|^yes\b",
        r"\b(?:other|remaining|rest of the) (?:co-?)?authors?\b|\ball others\b|\bthe others\b"
        r"|\bno (?:other|further|additional) (?:\w+ ){0,2}(?:conflict|compet|disclos)"
        r"|\b(?:except|apart from|aside from|other than)\b|\b(?:ubrigen|anderen|weiteren) autor"
        r"|autres auteurs|(?:demas|demais|otros|outros|resto de(?: los)?) autores|altri autori",
    ),
    "ethics": _RESEARCH_ETHICS,
    "consent": _RESEARCH_ETHICS,
    "funding": Wording(
        rf"{_NOT}{_NEAR}{_MONEY}|\b(?:un|self-)funded|{_MONEY}{_NEAR}"
        rf"(?:\bnone\b|not (?:been )?(?:received|provided)|{_TURKISH_NOT}|отсутств)",
        r"\b(?:(?:funded|supported|financed|sponsored|provided)(?: \w+){0,2} (?:by|through|under)"
        r"|(?:grants?|support|funding|funds|fellowship) from|grant (?:no|number)|gefordert"
        r"|financ(?:e|iad[oa]) p[aoe]|finanziat|при поддержке)|^yes\b",
        r"\bno (?:other|further|additional)\b|\b(?:except|apart from|other than)\b|\bhad no role",
    ),
    "data": Wording(
        rf"\b(?:no|keine|aucune?)\b(?: \w+){{0,4}} {_DATA}{_NEAR}(?:generat|creat|analy[sz]|used"
        rf"|produc|collect|associat|underl|report|erhoben|genere)|\bno associated {_DATA}"
        rf"|{_NOT} (?:\w+ ){{0,2}}(?:generate|create|analy[sz]e|use|produce|involve|contain|report"
        rf"|have)\b{_NEAR}{_DATA}|^no {_DATA}\W*$",
        r"\b(?:available|deposited|included|found|accessible|provided|presented|request|verfugbar"
        r"|disponi)|https?:|^yes\b",
        r"\b(?:privacy|confidential|restrict|not (?:be )?(?:publicly|openly|shared))",
    ),
}
# These name what could be declared, or who answers for it, and declare nothing.
_FORMALITIES = (
    r"\b(?:this includes|these include|such as|including,? but not limited to)\b[^.;]*"
    r"|\b(?:all|the|both) (?:\w+ )?authors? (?:\w+ ){0,4}(?:read|reviewed|seen) (?:and|the) [^.;]*"
    r"|\b(?:icmje|disclosure forms?)\b[^.;:]*"
)
# What the work itself was given is its funding, and no interest of an author's.
_OWN_FUNDING = r"\b(?:this|the) (?:work|study|research|project) (?:was|is|has|received)\b[^.;]*"
# The word before "no" is mostly its verb, as in "received no fees".
_NEGATED = rf"(?:\w+ (?:no|neither|keine\w*)\b|{_NOT}|[^.;:]*: ?(?:none|nil|no)\b)[^.;]*"
_NEXT_CLAUSE = (
    r"\b(?:but|however|whereas|while|although)\b"
    r"|(?:,|\band\b) ((?:[^ ,]+ ){0,3}(?:is|was|has|receive[sd]|reports|serve[sd]|holds|owns) "
    r"(?:an?|the|been|received|served|employed|obtained|approved|grants?|fees|on|as)\b)"
)
_ENGLISH = r"\b(?:the|is|are|was|were|has|have|of|and|from|by|all|with|for|to)\b"


def statement_fragments() -> dict[str, str]:
    """The expressions that statements.sql names. They read its columns."""
    return {
        "clauses": _replaced(_replaced("words", _FORMALITIES, ""), _NEXT_CLAUSE, r". \1"),
        "affirmed": _replaced(
            f"CASE kind WHEN 'conflict' THEN {_replaced('clauses', _OWN_FUNDING, '')} "
            "ELSE clauses END",
            _NEGATED,
            "",
        ),
        "declares": _by_kind(
            {
                kind: f"{_has('affirmed', each.affirmation)} OR {_has('clauses', each.admission)}"
                for kind, each in WORDINGS.items()
            }
        ),
        "denies": _by_kind(
            {
                kind: _has("clauses", f"{_DOES_NOT_APPLY}|{each.denial}")
                for kind, each in WORDINGS.items()
            }
        ),
        "is_plain_english": f"{_has('words', _ENGLISH)} AND NOT {_has('words', _NOT)}",
    }


def _by_kind(conditions: dict[str, str]) -> str:
    cases = " ".join(f"WHEN '{kind}' THEN {condition}" for kind, condition in conditions.items())
    return f"CASE kind {cases} END"


def _has(column: str, pattern: str) -> str:
    return f"regexp_matches({column}, {literal(pattern)})"


def _replaced(text: str, pattern: str, replacement: str) -> str:
    return f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)}, 'g')"
