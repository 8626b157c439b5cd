"""How an award number, as authors write it, becomes its award_key."""

from typing import NamedTuple

from crossduck.warehouse.sqltext import literal


class Rule(NamedTuple):
    # A pattern that is searched for in the funder's DOI and name. None: the form is proof enough.
    funder: str | None
    # A pattern for the whole number in capitals, with no separator but a hyphen between digits.
    form: str
    key: str


# Divisions of the NSF and institutes of the NIH are funders of their own, and use its numbers.
_NSF = r"/100000001\b|\bNSF\b|National Science Foundation|(Division|Directorate|Office) (of|for)"
_NIH = r"/100000002\b|\bN(IH|CI|I[A-Z]{1,3}|HLBI)\b|National .*(Institute|Center|Library)|Fogarty"
_EU = r"/50110000078[01]\b|\b(ERC|EU|EC|FP7|H2020)\b|Europe|Horizon|Framework Programme|Curie"
_JSPS = r"/501100001691\b|JSPS|KAKEN|MEXT|Japan Society for|Culture, Sports, Science"

_ACTIVITY = r"[A-Z]\d\d|[A-Z]{2}\d|[A-Z]\d[A-Z]|Z[I1][A-Z]"
_INSTITUTE = (
    "A[AGIRT]|CA|D[ACEK]|E[BSY]|GM|H[DGLS]|LM|M[DH]|N[RS]|O[DH]|RR|T[RW]"  # the two-letter codes
)
_SUPPORT_YEAR = r"(?:-\d\d?|\d\d)?(?:[AS]\d?){0,2}"
_SHORT_SERIAL = r"(\d{5})(?:-\d\d?)?(?:[AS]\d?){0,2}"
_EU_WORDS = (
    r"E[UC]|ERC|FP7|H2020|HORIZON|EUROPE|MSCA|P[A-Z]{3,4}GA|GA|ADG|STG|COG|SYG|ADVANCED|STARTING"
    r"|CONSOLIDATOR|RESEARCH|GRANT|AGREEMENT|NO?|20\d\d|-"
)

# The first that fits decides. A number that none fits is its own key.
RULES = (
    Rule(None, rf"[A-Z]*\d?({_ACTIVITY})({_INSTITUTE})(\d{{6}}){_SUPPORT_YEAR}", r"\1\2\3"),
    Rule(None, rf"[A-Z]*\d?({_ACTIVITY})({_INSTITUTE}){_SHORT_SERIAL}", r"\1\20\3"),
    Rule(_NIH, rf"(?:N[A-Z]{{2,}})?({_INSTITUTE})(\d{{6}}){_SUPPORT_YEAR}", r"\1\2"),
    Rule(_NIH, rf"(?:N[A-Z]{{2,}})?({_INSTITUTE}){_SHORT_SERIAL}", r"\10\2"),
    # US Department of Energy
    Rule(None, r"[A-Z]*((?:AC|FC|FG)\d\d)-?(\d\d[A-Z]{2}\d{5})(?:[A-Z]{2,})?", r"DE\1-\2"),
    Rule(None, r"[A-Z]*DE((?:AR|EE|EM|FE|NA|NE|OE|SC)\d{7})(?:[A-Z]{2,})?", r"DE\1"),
    Rule(r"/100000015\b|DOE|Energy|Office of Science", r"(?:DOE)?(SC\d{7})", r"DE\1"),
    # US Department of Defense
    Rule(
        None,
        r"[A-Z]*(N\d{5}|FA?\d{4,5}|W911NF|W81XWH|HDTRA1|HR0011)-?(\d\d)-?([12A-Z])-?(\d{4})",
        r"\1\2\3\4",
    ),
    Rule(_NSF, r"(?:[A-Z]{3,}|EF|RI|T[CI])?(\d\d)-?(\d{5})(?:[A-Z]{2,})?", r"\1\2"),
    Rule(r"/501100001809\b|NSFC|Natural Science", r"(?:N?NSFC?)?(\d{8}|U\d{7})", r"\1"),
    Rule(_JSPS, r"(?:JSPS|MEXT|KAKENHI|GRANT|NUMBER|NO)*(?:JP)?(\d\d[A-Z\d]{2}\d{4})", r"\1"),
    Rule(_EU, rf"(?:{_EU_WORDS})*(101\d{{6}})(?:[A-Z]{{3}}[A-Z\d]*)?", r"\1"),
    Rule(_EU, rf"(?:{_EU_WORDS})*(\d{{6}})(?:[A-Z]{{3}}[A-Z\d]*)?", r"\1"),
    Rule(r"/100(010269|004440)\b|Wellcome", r"(?:WT)?(\d{6})(?:Z\d\dZ|MA|AIA)?", r"\1"),
    # UK research councils
    Rule(None, r"(?:[A-Z]{2,3}RC)?((?:AH|BB|EP|ES|MR|NE|ST)[A-Z]\d{5}[\dX])(?:-?1)?", r"\1"),
    Rule(r"/501100001659\b|DFG|Forschungsgemeinschaft|German Research", r"DFG(.+)", r"\1"),
    Rule(r"/501100003725\b|NRF|National Research Foundation", r"NRF(.+)", r"\1"),
    Rule(r"/501100001665\b|ANR|Agence Nationale", r"(?:ANR)?(?:20)?(\d\d[A-Z].+)", r"ANR\1"),
    Rule(r"/501100003593\b|CNPq|Conselho Nacional", r"CNPQ(.+)", r"\1"),
    Rule(r"/501100001807\b|FAPESP|S[aã]o Paulo", r"(?:FAPESP)?(?:20)?(\d\d-\d{5}-\d)", r"\1"),
)

_LABELS = (
    r"^[^\pL\pN]*(?:(?:GRANTS?|AWARDS?|PROJECTS?|CONTRACTS?|AGREEMENT|PROCESSO?|NUMBERS?|REFERENCE)"
    r"\b[^\pL\pN]*(?:(?:NOS?|NR|ID|CODE)\b[^\pL\pN]*)?|(?:NOS?|NR|ID|REF)\s*[.:#]\s*|N[°º]\s*)+"
)
# What is replaced, in this order, to give the number that the rules see.
_STEPS = (
    (_LABELS, ""),
    (r"^NO\s+(\d{5}|\pL)", r"\1"),
    (r"^(\d{1,3}),(\d{3}),(\d{3})$", r"\1\2\3"),
    (r"[^\pL\pN]+", "-"),
    # A separator between digits stays: 12/3 and 1/23 are two awards.
    (r"^-|-$|-?([^\d-]+)-?", r"\1"),
    (rf"([FKMPRTU])O(\d(?:{_INSTITUTE})\d{{5}})", r"\10\2"),
)


def award_fragments() -> dict[str, str]:
    """The expressions that funding.sql names."""
    number = "upper(award)"
    for old, new in _STEPS:
        number = f"regexp_replace({number}, {literal(old)}, {literal(new)}, 'g')"
    return {
        "number_of_award": number,
        "key_of_number": f"CASE {' '.join(map(_case, RULES))} ELSE number END",
        "nih_project": literal(rf"(?:{_ACTIVITY})(?:{_INSTITUTE})\d{{6}}"),
    }


def _case(rule: Rule) -> str:
    form = literal(f"^(?:{rule.form})$")
    fits = f"regexp_matches(number, {form})"
    if rule.funder:
        fits += f" AND regexp_matches(funder, {literal(rule.funder)}, 'i')"
    return f"WHEN {fits} THEN regexp_replace(number, {form}, {literal(rule.key)})"
