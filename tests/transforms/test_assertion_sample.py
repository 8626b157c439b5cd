"""The assertion categories against model-made labels, on works that the rules were not tuned on."""

import pytest

from tests.support.common import query

SAMPLE = """
    SELECT CASE name WHEN 'Ethics' THEN lower(group_label) ELSE name END, category
    FROM work_assertions WHERE md5(doi) >= '8' AND {} ORDER BY md5(doi || position) LIMIT {}
"""
# In these samples all assertions of one name, or of one heading under Ethics, got the same label.
LABELS = {
    "history": ("accepted|date_accepted|date_epub|first_online|history|published|received|revised"),
    "conflict of interest": (
        "competing interests|conflict of interest|conflict of interests|conflicts of interest"
        "|interessenkonflikt"
    ),
    "ethics": (
        "consent for publication|consent to publication|consent to participate|informed consent"
        "|ethic approval and consent to participate|ethics approval and consent to participate"
        "|ethical approval|ethics approval|research involving human and /or animals"
    ),
    "peer review": "peer_review_method|peerreview_statement|review_process|type",
    "copyright": "copyright|copyright_licence",
    "data availability": "data and material availability",
    "funding": "disclosure",
    "other": (
        "aims_and_scope_url|articlelink|articletitle|associatedlink|conference_acronym"
        "|conference_city|conference_country|conference_end_date|conference_name|conference_year"
        "|content_type|cross_check|identifier|journal|journal_title|journaltitle|publisher"
        "|related_data|synapse|device status|publisher’s note"
    ),
}


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("condition", "size", "declarations", "right"),
    [
        ("true", 300, "ethics", 300),
        ("name = 'Ethics' AND value IS NOT NULL", 100, "conflict of interest", 97),
    ],
)
def test_categories_agree_with_the_labels(real_home, condition, size, declarations, right):
    labels = {key: label for label, keys in LABELS.items() for key in keys.split("|")}
    labels["declarations"] = declarations
    sample = query(real_home, SAMPLE.format(condition, size))
    assert sum(labels[key] == category for key, category in sample) >= right
