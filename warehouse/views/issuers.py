"""The large funders whose award numbers have a form of their own."""

from typing import NamedTuple


class Issuer(NamedTuple):
    # In the Funder Registry, after 10.13039/.
    number: str
    # The rest are patterns. What a funder's name says, in any case, when it means this one.
    names: str
    # The award_key of its awards.
    keys: str
    # The registry's numbers for its parts and programmes, as ROR and deposits give them.
    parts: str = ""
    # What a name says when it means a namesake.
    namesakes: str = ""

    @property
    def doi(self) -> str:
        return f"10.13039/{self.number}"

    @property
    def dois(self) -> str:
        return rf"\b(?:{'|'.join(filter(None, [self.number, self.parts]))})\b"

    @property
    def words(self) -> str:
        return rf"\b(?:{self.names})\b"

    @property
    def mention(self) -> str:
        return f"{self.dois}|{self.words}"


NIH_INSTITUTES = "A[AGIRT]|CA|D[ACEK]|E[BSY]|GM|H[DGLS]|LM|M[DH]|N[RS]|O[DH]|RR|T[RW]"
_CHINESE_PLACES = (
    "Anhui|Beijing|Chongqing|Fujian|Gansu|Guangdong|Guangxi|Guizhou|Hainan|Hebei|Heilongjiang|Henan"
    "|Hubei|Hunan|Jiangsu|Jiangxi|Jilin|Liaoning|Mongolia|Ningbo|Ningxia|Qinghai|Shaa?nxi|Shandong"
    "|Shanghai|Shenzhen|Sichuan|Tianjin|Tibet|Xinjiang|Yunnan|Zhejiang"
)
_SCIENCE_FOUNDATION = r"(?:NSF|National Science Foundation(?: \(NSF\))?)"
_EU_PARTS = (
    r"100004431|1000106[6-9]\d|10001110[23]|100011199|1000112(?:59|6\d|7[0-3])|10001869[3-9]"
    r"|10001870[0-8]|10001918[0-8]|10001976[7-9]|10001977[0-2]|50110000078[013]"
    r"|50110000496[3-6]|501100007601"
)
_ERC_NAMES = "ERC|European Research Council"

NSF = Issuer(
    "100000001",
    _SCIENCE_FOUNDATION,
    r"\d{7}",
    r"10000007[678]|10000008[1-9]|10000010[567]|100000121|10000014[13-9]|10000015[0-69]"
    r"|10000016[02-69]|10000017[0-579]|100003582|100005323|10000544[135-9]|100005450|10000555[34]"
    r"|10000571[467]|100006091|100006435|100007352|10000752[123]|10000894[027]|100013111"
    r"|10001407[1-4]|100014411|100015388|100017325|100019090|100020427|100020475|100023581",
    rf"Chin(?:a|ese)|Swi(?:ss|tz)|Bulgar|Sri Lanka|Iran|Rustaveli|Provinc|{_CHINESE_PLACES}",
)
NIH = Issuer(
    "100000002",
    r"NIH|NCI|NHLBI|NIGMS|NIAID|NIDDK|NINDS|NICHD|NIMH|NIDA|NIA|NIAAA|NIAMS|NIBIB|NIDCD|NIDCR|NIEHS"
    r"|NEI|NHGRI|NCATS|NCRR|National Institutes? of (?:Health|General Medical|Allergy|Mental)"
    r"|National Institute on (?:Aging|Drug|Alcohol)|National (?:Cancer|Eye) Institute",
    rf"(?:ZIA)?(?:{NIH_INSTITUTES})\d{{6}}",
    r"10000002[567]|100000049|10000005[0-7]|10000006[0-69]|10000007[012]|10000009[23678]|100000118"
    r"|100000124|100000135|100005440|100005850|10000608[456]|100006108|100006492|100006545"
    r"|10000693[47]|100006955|100007316|100008460|100008637|100009633|100016958",
    "Institute of Health Research|Korea|Ital|Japan",
)
DOE = Issuer(
    "100000015",
    "DOE|USDOE|Department of Energy",
    r"DE(?:(?:AC|FC|FG)\d\d-\w{9}|[A-Z]{2}\d{7})",
    r"1000061(?:1[5-9]|[2-9]\d)|1000062[0-3]\d|10000699[89]|10000700[02]|100008902|100008972"
    r"|10001103[01]|1000116(?:59|6[0-5]|8[12])|100013055|100017223|1000172(?:5[89]|[67]\d|8[0-6])",
)
NSFC = Issuer(
    "501100001809",
    rf"N?NSFC|NNSF|National Natur\w+ Science Fo?und\w*|Chin(?:a|ese) {_SCIENCE_FOUNDATION}"
    rf"|(?:{_SCIENCE_FOUNDATION}|Natural Science Foundation)\W+(?:of\W+)?(?:P\W*R\W*)?China",
    r"\d{8}|U\d{7}",
    "50110001090[359]|501100011002|501100012659|501100014219|501100014220|501100014857",
)
# The ministry gives the same grants.
JSPS = Issuer(
    "501100001691",
    "JSPS|KAKENHI|Japan(?:ese)? Society for (?:the )?Promotion of Science",
    r"\d\d[A-Z\d]{2}\d{4}",
    "501100000646|501100001700",
)
ERC = Issuer("501100000781", _ERC_NAMES, r"(?:101)?\d{6}", _EU_PARTS, "NSF|Engineering|Cent(er|re)")
EU = Issuer(
    "501100000780",
    r"EU|EC|FP[67]|H2020|MSCA|Horizon ?(?:2020|Europe)|European (?:Union|Commission|Community)"
    r"|Framework Program(?:me)?|Mar(?:ie|y)\W(?:S\pL+\W)?Curie",
    ERC.keys,
    f"{_EU_PARTS}|501100000654",
    f"{_ERC_NAMES}|FEDER|ERDF|Regional|Social Fund|Next ?Generation",
)
WELLCOME = Issuer("100010269", "Wellcome", r"\d{6}", "100004440", "Burroughs|India|Glaxo")
DFG = Issuer(
    "501100001659",
    "DFG|Deutsche Forschungsgemeinschaft|German Research Foundation",
    r"[A-Z]{1,4}\d{1,4}-\d\d?-\d|(?:SFB|CRC|TRR|EXC|GRK|RTG|SPP|FOR)\d{2,4}(?:\D.*)?|[1-5]\d{8}",
)
NRF = Issuer(
    "501100003725",
    "NRF|National Research Foundation",
    r"20\d\d(?:[A-Z]\d){3}\d{6,8}|20\d\d-00\d{5}|RS20\d\d-\d{8}",
    namesakes="Africa|Singapore|Danish|Ukrain|Swiss",
)
ANR = Issuer("501100001665", "ANR|Agence Nationale de la Recherche", r"ANR\d\d[A-Z].*\d{3}.*")
CNPQ = Issuer("501100003593", "CNPq|Conselho Nacional de Desenvolvimento", r"\d{6}-20\d\d-\d")
FAPESP = Issuer("501100001807", "FAPESP|S[aã]o Paulo Research Foundation", r"\d\d-\d{5}-\d")


def _uk_council(number: str, names: str, code: str) -> Issuer:
    return Issuer(number, names, rf"{code}[A-Z]\d{{5}}[\dX](?:-?\d)?")


ISSUERS = (
    *(NSF, NIH, DOE, NSFC, JSPS, ERC, EU, WELLCOME, DFG, NRF, ANR, CNPQ, FAPESP),
    Issuer("100000006", "ONR|Office of Naval Research", r"N00014[\w-]{6,}", "100007297|100009917"),
    Issuer("100000183", "ARO|Army Research Office", r"W911NF\w{7}"),
    Issuer("100000181", "AFOSR|Air Force Office of Scientific Research", r"(?:FA9550|F49620)\w{7}"),
    Issuer(
        "100000104",
        "NASA|National Aeronautics and Space Administration",
        r"(?:NASA)?(?:NN[A-Z]\d\d[A-Z]{2}\d\d[A-Z]|80NSSC\d\d[A-Z]\d{4})",
        r"1000057[23]\d|10000619[3-9]|10000620[1-5]",
    ),
    _uk_council("501100000267", "AHRC|Arts and Humanities Research Council", "AH"),
    _uk_council("501100000268", "BBSRC|Biological Sciences Research Council", "BB"),
    _uk_council("501100000266", "EPSRC|Physical Sciences Research Council", "EP"),
    _uk_council("501100000269", "ESRC|Economic and Social Research Council", "ES"),
    _uk_council("501100000265", "MRC|Medical Research Council", "MR"),
    _uk_council("501100000270", "NERC|Natural Environment Research Council", "NE"),
    _uk_council("501100000271", "STFC|Science and Technology Facilities Council", "ST"),
    Issuer(
        "501100001711",
        "SNSF|SNF|Swiss (?:NSF|National Science Foundation)",
        r"(?:\w{5,6}-?)?[12]\d{5}(?:-\d)?",
    ),
    Issuer("501100002428", "FWF|Austrian Science Fund", r"[FIJMPTVWY]\d{3,5}(?:[A-Z]\d\d)?"),
    Issuer("501100000923", "ARC|Australian Research Council", r"(?:CE|DE|DP|FL|FT|LE|LP)\d{7,9}"),
    Issuer(
        "501100000925",
        "NHMRC|National Health and Medical Research Council",
        r"(?:APP|GNT)?[12]\d{6}",
    ),
    Issuer("501100000038", "NSERC|Natural Sciences and Engineering", r"RGPIN\d[\d-]{5,}"),
    Issuer("501100001871", "FCT", r"(?:PTDC|SFRH|UID|PEST|CEECIND)[\w-]+"),
    Issuer(
        "501100002241",
        "JST|Japan Science and Technology",
        r"JPMJ\w{4,}",
        "501100001695|501100003382|501100009023|50110002096[34]",
    ),
)
