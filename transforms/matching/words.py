"""The words of organisations' names: which mean the same, and which tell little."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Left out of names. "Of" ties its neighbours together; "and" may or may not.
OF = _words("""
of for de du des del della delle dello degli dei di da do dos das der fur fuer voor van von zu zur
zum para pour per la le les el los las the in at through from by under en im na w v d l
""")
AND = _words("and et und y e i och og ve a an on to amp и")

# Each line is a term, then its languages, abbreviations and common slips. A word that ends in *
# stands for every word that begins so.
_SAME = """
university univ uni universite universita universitat universitaet universitet universitetet
university universiteit universitas universiti universitesi universitatea universities universitair*
university universitar* universid* univerz* uniwersyt* univers universiy univeristy
institute inst institut instituto istituto instituut institutet instytut institutul institutes ist
department dept dep depto dpto departament* dipartiment* departement* departments
laboratory lab labs laborator* laboratoire*
center centre centro centrum zentrum ctr cntr cent centers centres
hospital hosp hopital hopitaux ospedale hospitals hospitalier hospitalar krankenhaus ziekenhuis
hospital klinikum hastanesi
national natl nat nacional nazionale nationale nationales nationaal nasional
international int intl internacional internazionale internationale
science sci sciences scientific ciencia ciencias scienze scientifique* cientific*
technology tech technol technolog* tecnolog* technische* tecnica tecnico teknik technique
technology technical
polytechnic polytech polytechnique politecnic* polytechnical politeknik
research res rsch recherche recherches ricerca ricerche investigacion* pesquisa pesquisas researches
medical med medicine medicina medecine medizin medizinische* medica medico medicale
engineering eng engg engrg engn engr ingenieria engenharia
college coll colleges
school sch escuela escola ecole scuola
faculty fac facultad faculdade faculte facolta fakultat fakultas
academy acad academia academie akademie accademia
foundation fdn found fundation fondation fundacion fundacao fondazione fundacio foundations
association assoc asociacion associacao associazione
society soc societe sociedad sociedade societa
ministry minist ministerio ministere ministero ministerium
agriculture agric agr agri agricultural
education educ educational educacion educacao
government govt gov
corporation corp
company co
limited ltd
saint st sankt
mount mt
general gen
graduate grad
division div
physics phys physical physik physique fisica
chemistry chem chemical chemie chimie chimica quimica
biology biol biological biologie biologia
mathematics math mathematical mathematik mathematiques matematica matematicas
health hlth
environment environ environmental
electrical electr elect electric
electronics electron electronic
computer comput computing
information inf info inform
business bus
mechanical mech
materials mater
applied appl
advanced adv
industry ind industrial
economics econ economic economy
management manag mgmt
pharmacy pharm
veterinary vet
molecular mol
nuclear nucl
telecommunications telecommun telecom
communications commun
systems syst
development dev
natural nature
province provincial prov
municipal municipality
program programme programs programmes
organization organisation
defense defence
labor labour
catholic catolica catholique cattolica katholieke
autonomous autonoma
pontifical pontificia
federal fed federale
state estadual
children childrens
women womens
1 first 1st
2 second 2nd ii
3 third 3rd iii
4 fourth 4th iv
5 fifth 5th
6 sixth 6th vi
7 seventh 7th vii
8 eighth 8th viii
9 ninth 9th ix
10 tenth 10th
11 xi
12 xii
13 xiii
munich munchen muenchen
cologne koln koeln
vienna wien
rome roma
milan milano
turin torino
naples napoli
florence firenze
padua padova
genoa genova
venice venezia
lisbon lisboa
seville sevilla
warsaw warszawa
krakow cracow
prague praha
geneva geneve
brussels bruxelles brussel
ghent gent
antwerp antwerpen
gothenburg goteborg
copenhagen kobenhavn
hanover hannover
nuremberg nurnberg
kyiv kiev
kharkiv kharkov
bucharest bucuresti
belgrade beograd
bengaluru bangalore
mumbai bombay
kolkata calcutta
mysuru mysore
odesa odessa
lviv lvov
prefecture prefectural pref
"""
_LINES = [line.split() for line in _SAME.strip().splitlines()]
SAME = {word: line[0] for line in _LINES for word in line if not word.endswith("*")}
SAME_BY_START = {word[:-1]: line[0] for line in _LINES for word in line if word.endswith("*")}

# What a country's institutions are called after it: the Spanish Ministry of Science.
NATIONALITIES = dict(
    pair.split(":")
    for pair in _words("""
american:US argentine:AR australian:AU austrian:AT belgian:BE brazilian:BR british:GB bulgarian:BG
canadian:CA chilean:CL chinese:CN colombian:CO croatian:HR czech:CZ danish:DK dutch:NL egyptian:EG
estonian:EE finnish:FI french:FR german:DE greek:GR hungarian:HU indian:IN indonesian:ID
iranian:IR irish:IE israeli:IL italian:IT japanese:JP korean:KR malaysian:MY mexican:MX
norwegian:NO polish:PL portuguese:PT romanian:RO russian:RU serbian:RS slovak:SK slovenian:SI
spanish:ES swedish:SE swiss:CH taiwanese:TW thai:TH turkish:TR ukrainian:UA
""")
)

LEGAL_FORMS = _words("""
inc incorporated limited llc plc gmbh ag sa spa srl bv nv ab oy kk company corporation pty pvt sas
kg lp ev asa
""")
# What a company adds to its name for one of its arms: Microsoft Research, Bayer Pharma.
TRADES = _words("""
research laboratory development group technology systems software pharma pharmaceutical
semiconductor electronics aerospace healthcare international global oil
""")
# Words that make a name that of a body, and of a part of a body.
BODIES = _words("""
university institute hospital college academy center laboratory school foundation council ministry
agency society association museum clinic polytechnic observatory corporation company limited inc
administration commission trust fund survey service bureau office hochschule bank authority
""")
SCHOOLS_FOR_CHILDREN = _words("high middle elementary primary secondary grammar public latin")
KINDS_OF_UNIVERSITY = _words("technology medical state national federal catholic agriculture")
PARTS = _words("""
department division faculty school unit section group program chair graduate laboratory college
center institute campus key service
""")
# Words that name no organisation by themselves, however few records have them.
COMMON = (
    BODIES
    | PARTS
    | _words("""
national international science technology research medical engineering agriculture education
government general physics chemistry biology mathematics environment electrical electronics
computer information mechanical materials applied advanced industry economics management pharmacy
veterinary molecular nuclear communications systems development natural province municipal federal
state children women health public central regional clinical surgery neurology pathology radiology
cardiology oncology psychology psychiatry pediatrics dermatology urology anatomy physiology
pharmacology immunology microbiology biochemistry genetics nursing dentistry law business
history philosophy geography geology botany zoology astronomy statistics architecture
deemed irccs nhs orcid box independent researcher professor student consultant editor author
director private practice
""")
)
