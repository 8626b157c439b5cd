"""What addresses call countries, and the states that stand in for a country."""


def _names(table: str) -> list[tuple[str, str]]:
    entries = (entry.strip().split(" ", 1) for entry in table.split(";"))
    return [(code, name) for code, names in entries for name in names.split("|")]


# ISO 3166-1 code and name.
COUNTRIES = _names("""
AD Andorra; AE United Arab Emirates|UAE; AF Afghanistan; AG Antigua and Barbuda; AI Anguilla;
AL Albania; AM Armenia; AO Angola; AQ Antarctica; AR Argentina; AS American Samoa;
AT Austria|Österreich|Autriche; AU Australia; AW Aruba; AX Åland; AZ Azerbaijan;
BA Bosnia and Herzegovina|Bosnia|Bosna i Hercegovina; BB Barbados; BD Bangladesh;
BE Belgium|Belgique|België|Belgien|Bélgica; BF Burkina Faso; BG Bulgaria|България; BH Bahrain;
BI Burundi; BJ Benin; BM Bermuda; BN Brunei|Brunei Darussalam; BO Bolivia; BQ Bonaire;
BR Brazil|Brasil|Brésil|Brasilien; BS Bahamas; BT Bhutan; BW Botswana; BY Belarus|Беларусь;
BZ Belize; CA Canada;
CD DR Congo|Democratic Republic of the Congo|République Démocratique du Congo;
CF Central African Republic; CG Congo Republic|Republic of the Congo;
CH Switzerland|Schweiz|Suisse|Svizzera|Suiza; CI Ivory Coast|Côte d'Ivoire; CK Cook Islands;
CL Chile; CM Cameroon|Cameroun; CN China|PRC|PR China|People's Republic of China|Chine|中国;
CO Colombia; CR Costa Rica; CU Cuba; CV Cabo Verde|Cape Verde; CW Curaçao; CY Cyprus;
CZ Czechia|Czech Republic|Česká republika;
DE Germany|Deutschland|Allemagne|Alemania|Alemanha|FRG|GDR|BRD; DJ Djibouti;
DK Denmark|Danmark|Dänemark; DM Dominica; DO Dominican Republic|República Dominicana;
DZ Algeria|Algérie; EC Ecuador; EE Estonia; EG Egypt|Égypte; EH Western Sahara; ER Eritrea;
ES Spain|España|Espagne|Espanha|Spanien; ET Ethiopia; FI Finland|Suomi; FJ Fiji;
FK Falkland Islands; FM Micronesia; FO Faroe Islands; FR France|Francia|Frankreich|França;
GA Gabon;
GB United Kingdom|UK|Great Britain|England|Scotland|Wales|Northern Ireland|Royaume-Uni|Reino Unido;
GD Grenada; GE Georgia; GF French Guiana; GG Guernsey; GH Ghana; GI Gibraltar; GL Greenland;
GM Gambia; GN Guinea; GP Guadeloupe; GQ Equatorial Guinea; GR Greece|Hellas|Grèce|Ελλάδα;
GT Guatemala; GU Guam; GW Guinea-Bissau; GY Guyana; HK Hong Kong|Hongkong; HN Honduras;
HR Croatia|Hrvatska; HT Haiti; HU Hungary|Magyarország; ID Indonesia; IE Ireland|Éire;
IL Israel; IM Isle of Man; IN India; IQ Iraq; IR Iran|Islamic Republic of Iran; IS Iceland;
IT Italy|Italia|Italie|Italien; JE Jersey; JM Jamaica; JO Jordan; JP Japan|Japon|日本; KE Kenya;
KG Kyrgyzstan; KH Cambodia; KI Kiribati; KM Comoros; KN Saint Kitts and Nevis;
KP North Korea|DPRK|Democratic People's Republic of Korea|DPR Korea;
KR South Korea|Korea|Republic of Korea|대한민국; KW Kuwait; KY Cayman Islands;
KZ Kazakhstan|Казахстан; LA Laos|Lao PDR; LB Lebanon|Liban; LC Saint Lucia; LI Liechtenstein;
LK Sri Lanka; LR Liberia; LS Lesotho; LT Lithuania|Lietuva; LU Luxembourg; LV Latvia; LY Libya;
MA Morocco|Maroc; MC Monaco; MD Moldova|Republic of Moldova; ME Montenegro; MG Madagascar;
MH Marshall Islands; MK North Macedonia|Macedonia; ML Mali; MM Myanmar|Burma; MN Mongolia;
MO Macao|Macau; MP Northern Mariana Islands; MQ Martinique; MR Mauritania; MS Montserrat;
MT Malta; MU Mauritius; MV Maldives; MW Malawi; MX Mexico; MY Malaysia; MZ Mozambique;
NA Namibia; NC New Caledonia; NE Niger; NG Nigeria; NI Nicaragua;
NL Netherlands|Nederland|Holland|Pays-Bas|Niederlande; NO Norway|Norge; NP Nepal; NR Nauru;
NU Niue; NZ New Zealand; OM Oman; PA Panama; PE Peru; PF French Polynesia; PG Papua New Guinea;
PH Philippines; PK Pakistan; PL Poland|Polska|Pologne; PM Saint Pierre and Miquelon;
PR Puerto Rico; PS Palestine; PT Portugal; PW Palau; PY Paraguay; QA Qatar; RE Réunion;
RO Romania; RS Serbia|Srbija; RU Russia|Russian Federation|Россия|Российская Федерация;
RW Rwanda; SA Saudi Arabia|KSA; SB Solomon Islands; SC Seychelles; SD Sudan;
SE Sweden|Sverige|Schweden|Suède; SG Singapore; SI Slovenia|Slovenija;
SJ Svalbard and Jan Mayen; SK Slovakia|Slovak Republic|Slovensko; SL Sierra Leone;
SM San Marino; SN Senegal; SO Somalia; SR Suriname; SS South Sudan; ST São Tomé and Príncipe;
SV El Salvador; SX Sint Maarten; SY Syria|Syrian Arab Republic; SZ Eswatini|Swaziland;
TC Turks and Caicos Islands; TD Chad; TG Togo; TH Thailand; TJ Tajikistan; TK Tokelau;
TL Timor-Leste|East Timor; TM Turkmenistan; TN Tunisia|Tunisie; TO Tonga; TR Türkiye|Turkey;
TT Trinidad and Tobago; TV Tuvalu; TW Taiwan|Republic of China|ROC|台灣; TZ Tanzania;
UA Ukraine|Україна|Украина; UG Uganda;
US United States|USA|US|United States of America|États-Unis|Estados Unidos|EUA; UY Uruguay;
UZ Uzbekistan; VA Vatican; VC Saint Vincent and the Grenadines; VE Venezuela;
VG British Virgin Islands; VI U.S. Virgin Islands; VN Vietnam|Viet Nam; VU Vanuatu;
WF Wallis and Futuna; WS Samoa; XK Kosovo; YE Yemen; YT Mayotte; ZA South Africa; ZM Zambia;
ZW Zimbabwe
""")

# The postal abbreviation and the names of each state, the registry's name first.
STATES = {
    "US": _names("""
AL Alabama; AK Alaska; AZ Arizona|Ariz; AR Arkansas; CA California|Calif; CO Colorado|Colo;
CT Connecticut|Conn; DE Delaware; DC District of Columbia; FL Florida|Fla;
GA Georgia; HI Hawaii; ID Idaho; IL Illinois|Ill; IN Indiana; IA Iowa; KS Kansas; KY Kentucky;
LA Louisiana; ME Maine; MD Maryland; MA Massachusetts; MI Michigan|Mich; MN Minnesota|Minn;
MS Mississippi; MO Missouri; MT Montana; NE Nebraska; NV Nevada; NH New Hampshire;
NJ New Jersey; NM New Mexico; NY New York; NC North Carolina; ND North Dakota; OH Ohio;
OK Oklahoma|Okla; OR Oregon; PA Pennsylvania; RI Rhode Island; SC South Carolina;
SD South Dakota; TN Tennessee|Tenn; TX Texas|Tex; UT Utah; VT Vermont; VA Virginia;
WA Washington; WV West Virginia; WI Wisconsin|Wis; WY Wyoming; NENG New England
"""),
    "CA": _names("""
AB Alberta; BC British Columbia; MB Manitoba; NB New Brunswick; NL Newfoundland and Labrador;
NS Nova Scotia; ON Ontario|Ont; PE Prince Edward Island; QC Quebec; SK Saskatchewan
"""),
    "AU": _names("""
ACT Australian Capital Territory; NSW New South Wales; NT Northern Territory; QLD Queensland;
SA South Australia; TAS Tasmania; VIC Victoria; WA Western Australia
"""),
    # Only so that it is not taken for Mongolia.
    "CN": _names("NMG Inner Mongolia"),
}

# An address may name the larger country where the registry names the territory, or both.
TERRITORIES = {
    "CN": ("HK", "MO", "TW"),
    "US": ("PR", "GU", "VI"),
    "FR": ("RE", "GP", "MQ", "GF", "NC", "PF", "YT"),
    "NO": ("SJ",),
}
PART_OF = {part: whole for whole, parts in TERRITORIES.items() for part in parts}
