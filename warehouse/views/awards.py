"""How an award number, as authors write it, becomes its award_key."""

from collections.abc import Callable
from typing import NamedTuple

from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.views import issuers
from crossduck.warehouse.views.issuers import ISSUERS, Issuer


class KeyForm(NamedTuple):
    # A pattern that is searched for in the funder and the award. None: the form is proof enough.
    funder: str | None
    # A pattern for the whole number in capitals, with no separator but a hyphen between digits.
    form: str
    key: str


_NSF = rf"{issuers.NSF.mention}|(Division|Directorate) (of|for)"
_NSF_DIVISIONS = (
    "ACI|AGS|ANT|AST|ATM|BCS|CBET|CCF|CCR|CHE|CMMI|CMS|CNS|CTS|DBI|DEB|DGE|DMI|DMR|DMS|DRL|DUE|EAR"
    "|ECCS|ECS|EEC|EFMA|EFRI|EPS|HRD|IBN|IIP|IIS|IOS|MCB|OAC|OCE|OCI|OIA|OISE|PHY|PLR|SES|SMA"
)
_NIH = rf"{issuers.NIH.mention}|National .{{0,60}}(Institute|Center|Library)|Fogarty"
_INSTITUTE = issuers.NIH_INSTITUTES
_ACTIVITIES = r"[A-Z]*(?:\d?(?:[A-Z]\d\d|[A-Z]{2}\d|[A-Z]\d[A-Z])-?)+"
_SUPPORT_YEAR = r"(?:-\d\d?|\d\d)?(?:[AS]\d?){0,2}"
_SHORT_SERIAL = r"(\d{5})(?:-\d\d?)?(?:[AS]\d?){0,2}"
_EU = f"{issuers.ERC.mention}|{issuers.EU.mention}"
# Spain, Portugal and the regional funds number their projects with six digits too.
_NOT_OF_THE_EU = (
    r".*(?:FEDER|ERDF|EFRE|PTDC|SFRH).*|(?:POCI|NORTE|CENTRO|LISBOA|UID|SI2-).*"
    r"|.*(?:PID|PGC|RTI|RYC|TED|PDC|PCI|CEX|FJC|IJC|JDC|PRE|RED|EQC|PLEC|CPP|CNS|RTC)20\d\d-\d{6}.*"
)

# The first that fits decides. A number that none fits is its own key.
KEY_FORMS = (
    # An NIH project keeps its institute and serial number when its activity code changes, and
    # authors often leave the code out. The NIH's own laboratories count from 1 again.
    KeyForm(None, rf"[A-Z]*\d?Z(?:01|[I1][A-Z])({_INSTITUTE})(\d{{6}}){_SUPPORT_YEAR}", r"ZIA\1\2"),
    KeyForm(None, rf"{_ACTIVITIES}({_INSTITUTE})(\d{{6}}){_SUPPORT_YEAR}", r"\1\2"),
    KeyForm(None, rf"{_ACTIVITIES}({_INSTITUTE}){_SHORT_SERIAL}", r"\10\2"),
    KeyForm(_NIH, rf"[A-Z]*({_INSTITUTE})(\d{{6}}){_SUPPORT_YEAR}", r"\1\2"),
    KeyForm(_NIH, rf"[A-Z]*({_INSTITUTE}){_SHORT_SERIAL}", r"\10\2"),
    KeyForm(_NIH, rf"(?:{_ACTIVITIES})?({_INSTITUTE})(\d{{4}})", r"\100\2"),
    # US Department of Energy
    KeyForm(None, r"[A-Z]*((?:AC|FC|FG)\d\d)-?(\d\d[A-Z]{2}\d{5})(?:[A-Z]{2,})?", r"DE\1-\2"),
    KeyForm(None, r"[A-Z]*DE((?:AR|EE|EM|FE|NA|NE|OE|SC)\d{7})(?:[A-Z]{2,})?", r"DE\1"),
    KeyForm(f"{issuers.DOE.mention}|Energy|Office of Science", r"(?:DOE)?(SC\d{7})", r"DE\1"),
    # US Department of Defense
    KeyForm(
        None,
        r"[A-Z]*(N\d{5}|FA?\d{4,5}|W911NF|W81XWH|HDTRA1|HR0011)-?(\d\d)-?([12A-Z])-?(\d{4})",
        r"\1\2\3\4",
    ),
    KeyForm(None, rf"(?:{_NSF_DIVISIONS})(\d\d)-?(\d{{5}})", r"\1\2"),
    KeyForm(_NSF, r"(?:[A-Z]{3,}|EF|RI|T[CI])?(\d\d)-?(\d{5})(?:[A-Z]{2,})?", r"\1\2"),
    # The 0 of an award of 2003 to 2009 gets lost. Other short numbers may lack any digit.
    KeyForm(issuers.NSF.dois, rf"(?:NSF)?(?:{_NSF_DIVISIONS})?([3-9]\d{{5}})", r"0\1"),
    KeyForm(f"{issuers.NSFC.mention}|Natural Science", r"(?:N?NSFC?)?(\d{8}|U\d{7})", r"\1"),
    KeyForm(
        f"{issuers.JSPS.mention}|KAKEN|MEXT|Culture, Sports, Science",
        r"(?:JSPS|MEXT|KAKENHI|GRANT|NUMBER|NO)*(?:JP)?(\d\d[A-Z\d]{2}\d{4})",
        r"\1",
    ),
    # The one long number among acronyms, schemes, years and words.
    KeyForm(_EU, _NOT_OF_THE_EU, r"\0"),
    KeyForm(_EU, r"(?:\d{0,4}\D)*((?:101)?\d{6})(?:\D\d{0,4})*", r"\1"),
    KeyForm(_EU, r"(?:(101)-)?(\d{3})-(\d{3})", r"\1\2\3"),
    KeyForm(None, r"(?:WT)?(\d{6})Z\d\dZ", r"\1"),
    KeyForm(issuers.WELLCOME.mention, r"(?:WT)?(\d{6})(?:MA|AIA)?", r"\1"),
    # UK research councils
    KeyForm(None, r"(?:[A-Z]{2,3}RC)?((?:AH|BB|EP|ES|MR|NE|ST)[A-Z]\d{5}[\dX])(?:-?1)?", r"\1"),
    KeyForm(issuers.DFG.mention, r"DFG(.+)", r"\1"),
    KeyForm(issuers.NRF.mention, r"NRF(.+)", r"\1"),
    KeyForm(issuers.ANR.mention, r"(?:ANR)?(?:20)?(\d\d[A-Z].+)", r"ANR\1"),
    KeyForm(issuers.CNPQ.mention, r"CNPQ(.+)", r"\1"),
    KeyForm(f"{issuers.FAPESP.mention}|S[aã]o Paulo", r"(?:FAPESP)?(?:20)?(\d\d-\d{5}-\d)", r"\1"),
)
_PLACEHOLDERS = (
    "0*|x+|na|nan|no|non|none|nil|null|tba|tbd|unknown|undefined|unspecified"
    "|no[nt](applicable|available|specified|provided|known)|no(grant|award|funding)?(number|id)?"
)
_LABELS = (
    r"^[^\pL\pN]*(?:(?:GRANTS?|AWARDS?|PROJECTS?|CONTRACTS?|AGREEMENT|PROCESSO?|NUMBERS?|REFERENCE)"
    r"\b[^\pL\pN]*(?:(?:NOS?|NR|ID|CODE)\b[^\pL\pN]*)?|(?:NOS?|NR|ID|REF)\s*[.:#]\s*|N[°º]\s*)+"
)
# What is replaced, in this order, to give the number that the forms see.
_STEPS = (
    (_LABELS, ""),
    (r"^(\d+)\.0$", r"\1"),
    (r"^NO[\s\pZ]+(\d{5}|\pL)", r"\1"),
    (r"^(\d{1,3}),(\d{3}),(\d{3})$", r"\1\2\3"),
    (r"[^\pL\pN]+", "-"),
    # A separator between digits stays: 12/3 and 1/23 are two awards.
    (r"^-|-$|-?([^\d-]+)-?", r"\1"),
    (rf"([FKMPRTU])O(\d(?:{_INSTITUTE})\d{{5}})", r"\10\2"),
)


def award_key_body() -> str:
    """A lambda gives the number a name, so that it is worked out once for all forms."""
    text = "trim(CAST(award AS VARCHAR))"
    number = f"upper({text})"
    for old, new in _STEPS:
        number = f"regexp_replace({number}, {literal(old)}, {literal(new)}, 'g')"
    letters = rf"regexp_replace(lower({text}), '[^\pL\pN]', '', 'g')"
    given = f"[{number}, concat_ws(' ', funder_doi, award), {letters}]"
    cases = f"WHEN regexp_full_match(given[3], {literal(_PLACEHOLDERS)}) THEN NULL "
    cases += " ".join(map(_case, KEY_FORMS))
    return f"list_transform([{given}], lambda given: CASE {cases} ELSE nullif(given[1], '') END)[1]"


def _case(each: KeyForm) -> str:
    form = literal(f"^(?:{each.form})$")
    fits = f"regexp_matches(given[1], {form})"
    if each.funder:
        fits += f" AND regexp_matches(given[2], {literal(each.funder)}, 'i')"
    return f"WHEN {fits} THEN regexp_replace(given[1], {form}, {literal(each.key)})"


def award_fragments() -> dict[str, str]:
    """The expressions that funding.sql names. A pattern in a column would be compiled per row."""
    forms = " ".join(
        f"WHEN {literal(each.doi)} THEN regexp_full_match(key, {literal(each.keys)})"
        for each in ISSUERS
    )
    return {
        "issuers_of_doi": _issuers_where(lambda each: _says("funder_doi", each.dois)),
        "issuers_of_name": _issuers_where(_is_named),
        "key_fits_issuer": f"CASE issuer {forms} END",
    }


def _issuers_where(condition: Callable[[Issuer], str]) -> str:
    cases = (f"CASE WHEN {condition(each)} THEN {literal(each.doi)} END" for each in ISSUERS)
    return f"list_distinct([{', '.join(cases)}])"


def _is_named(issuer: Issuer) -> str:
    unless = f" AND NOT {_says('name', issuer.namesakes)}" if issuer.namesakes else ""
    return _says("name", issuer.words) + unless


def _says(column: str, pattern: str) -> str:
    return f"regexp_matches({column}, {literal(pattern)}, 'i')"
