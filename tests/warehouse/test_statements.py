import pytest

from tests.support.analytics import rows, warehouse_of
from tests.support.common import query, work

# Invented. For each heading: its kind, and the texts that do, do not, and may declare nothing.
TEXTS = {
    ("Competing interests", "conflict"): {
        True: [
            *("None.", "N/A", "None declared", "Not applicable", "Conflicts of interest: none"),
            "The authors declare no competing interests.",
            "A. B. Doe, C. Li and Dr. E. Roe declare that they have no conflict of interest.",
            "The authors received no fees and have no financial or other interests to disclose.",
            "This work was supported by the Marsh Fund. The authors have nothing to disclose.",
            "We don't have any conflicts.",
            "The authors have no financial involvement in the subject. This includes employment, "
            "consultancies, honoraria and patents received or pending.",
            "All authors have completed the ICMJE form and declare: no support from any "
            "organisation; no other relationships or activities that could have influenced it.",
            "A. Doe und B. Li geben an, dass kein Interessenkonflikt besteht.",
            "Les auteurs déclarent ne pas avoir de liens d’intérêts.",
            "Los autores declaran no tener ningún conflicto de intereses.",
            "Os autores declaram não haver conflito de interesses.",
            "Gli autori dichiarano di non avere conflitti di interesse.",
            "Yazarlar çıkar çatışması olmadığını beyan eder.",
            "Авторы заявляют об отсутствии конфликта интересов.",
        ],
        False: [
            *("Yes", "A.B. is an employee of Kelp Ltd.", "AB sits on the board of Kelp Ltd."),
            "AB is married to a director of Kelp Ltd. The other authors declare no conflicts.",
            "AB has received fees from Kelp Ltd. CD has no conflict of interest.",
            "AB has no conflict of interest, and CD is a consultant for Kelp Ltd.",
            "AB holds shares in Kelp Ltd and declares no competing interests.",
            "We have no financial interests, but AB is an editor of this journal.",
            "No conflicts, except for a patent on kelp.",
            "A. Doe erhielt Vortragshonorare. B. Li gibt an, dass kein Interessenkonflikt besteht.",
        ],
        None: ["著者らは利益相反がないことを宣言する。"],
    },
    ("Ethics approval and consent to participate", "ethics"): {
        True: [
            "Not applicable.",
            "This article does not contain any studies with human participants or animals.",
            "Ethical approval was not required, as only published data were used.",
        ],
        False: [
            "Approved by the review board (No. 12/3).",
            "No animals were harmed. The study was approved by the ethics committee.",
            "The board waived the need for approval, as no patients were contacted.",
        ],
    },
    ("Informed consent", "consent"): {
        True: ["NA", "For this type of study, formal consent is not required."],
        False: ["Informed consent was obtained from all participants, and no names were kept."],
    },
    ("Compliance with ethical standards", "consent"): {False: ["All patients gave consent."]},
    ("Funding", "funding"): {
        True: ["None", "This research received no external funding.", "No grants were involved."],
        False: [
            "Supported by the Marsh Fund (grant no. 12).",
            "AB was funded by the Marsh Fund. The funders had no role in the study.",
        ],
    },
    ("Data availability", "data"): {
        True: ["No datasets were generated or analysed.", "Data sharing is not applicable."],
        False: [
            "The data are available on request.",
            "The data are not publicly available, for reasons of privacy.",
            "No new data were created. Those analysed are available at https://example.org.",
        ],
    },
}
CASES = [
    (heading, text, kind, answer)
    for (heading, kind), answers in TEXTS.items()
    for answer, texts in answers.items()
    for text in texts
]


def stating(heading, *texts):
    group = {"name": "EthicsHeading", "label": heading}
    return [{"name": "Ethics", "group": group, "value": text} for text in texts]


@pytest.fixture(scope="module")
def db():
    conflicts = [["None."], ["None.", "AB is an employee."], ["利益相反"], []]
    return warehouse_of(
        *(work(f"10.5555/{n:03}", assertion=stating(*case[:2])) for n, case in enumerate(CASES)),
        *(
            work(f"10.6000/{n}", member="1", assertion=stating("Conflicts", *texts))
            for n, texts in enumerate(conflicts)
        ),
        work("10.7000/silent", member="2", assertion=stating("Declarations", None)),
    )


def test_the_kind_and_whether_there_is_nothing_to_declare(db):
    found = "SELECT text, kind, has_nothing_to_declare FROM statements WHERE doi < '10.6'"
    assert set(rows(db, found)) == {case[1:] for case in CASES}


def test_shares_have_denominators_and_a_publisher_without_statements_is_unknown(db):
    assert rows(
        db,
        """SELECT works, works_with_statement, share, works_understood, nothing_to_declare_share
        FROM statement_coverage WHERE kind = 'conflict' AND member_id > 0 ORDER BY member_id""",
    ) == [(4, 3, 0.75, 2, 0.5), (1, 0, None, 0, None)]
    assert rows(db, "FROM statement_coverage WHERE member_id = 2 AND share IS NOT NULL") == []


# Model-labelled, on works that the rules were not written on: the digests of the texts that declare
# something. All other texts of those works say that there is nothing to declare.
DECLARING = """
    06264a 083b33 08fab8 0928e0 0a1b11 0a9e85 119998 12c956 143c93 157885 17b4ce 18278b 1b7de6
    24c21c 2c52ee 2c84e3 2cbaa8 34a77f 3ca705 3d848e 41a155 43bd7e 452e38 458f69 4768ec 4a6dba
    4f2c19 561e31 5b0b87 5bce4a 5d34ed 5f8c89 637804 72dee6 79c38b 7a7b96 7aee38 7c9b39 818077
    81ee6b 825db5 83867c 87b1a5 90b2f1 9521d2 98afc3 990f9d a0285a a31728 a37a98 a38375 a62f5e
    a6ebb5 a831b2 a8aec2 ba95ee bb716c bb7f3e c1589e c52f06 cbdb63 cf7058 d3b213 d4500d d7b20e
    e0a696 e0e31e e19c26 e36dfa eaf912 f021d4 f1e5c1 f21028 f237be f2ac24 f4126f f4ef35 f8f508
    fabb59 fb4330 fba8df
"""


@pytest.mark.real_data
def test_real_statements_agree_with_their_labels(real_home):
    found = query(
        real_home,
        "SELECT md5(text)[:6], has_nothing_to_declare FROM statements WHERE md5(doi) >= '6'",
    )
    agrees = [answer == (digest not in DECLARING) for digest, answer in found if answer is not None]
    assert len(found) >= 300
    assert all(agrees)
    assert len(agrees) >= 0.98 * len(found)
