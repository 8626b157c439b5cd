"""Editorial dates in other languages than English."""

from datetime import date

import pytest

from tests.support.common import work
from tests.support.flattening import flattened

MONTHS = {
    "15 de {} de 2021": (
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro"
    ),
    "15 {}. 2021": "jan fev mar abr maio jun jul ago set out nov dez",
    "15. {} 2021": (
        "Jänner Februar März April Mai Juni Juli August September Oktober November Dezember"
    ),
    "15 {} 2021": (
        "gennaio febbraio marzo aprile maggio giugno "
        "luglio agosto settembre ottobre novembre dicembre"
    ),
    "«15» {} 2021 г.": (
        "января февраля марта апреля мая июня июля августа сентября октября ноября декабря"
    ),
    "{} 2021": "Январь Февраль Март Апрель Май Июнь Июль Август Сентябрь Октябрь Ноябрь Декабрь",
    "15 {} 2021 ": "Ocak Şubat Mart Nisan Mayıs Haziran Temmuz Ağustos Eylül Ekim Kasım Aralık",
    "{} 2021 ": "OCAK ŞUBAT MART NİSAN MAYIS HAZİRAN TEMMUZ AĞUSTOS EYLÜL EKİM KASIM ARALIK",
}
LABELS = {
    "received": (
        "Data de submissão|Recebido em|Submetido|Data de recebimento|Eingereicht|Eingegangen am"
        "|Eingangsdatum|Ricevuto|Inviato|Data di sottomissione|Поступила в редакцию|Получено"
        "|Дата поступления|Geliş Tarihi|GÖNDERİM TARİHİ|Başvuru Tarihi"
    ),
    "revised": "Revisado|Überarbeitet|Rivisto|Поступила после доработки|Düzeltme Tarihi",
    "accepted": (
        "Data de aprovação|Aceito para publicação|Aprovado|Akzeptiert"
        "|Zur Veröffentlichung angenommen|Yayına Kabul Tarihi"
        "|Accettato|Approvato|Принята к публикации|Одобрена после рецензирования"
        "|Onay Tarihi|Approved"
    ),
    "published": "Publicado|Veröffentlicht|Pubblicato|Опубликована|Yayın Tarihi",
    None: "Aprovação ética|Etik Kurul Onayı|Financiamento recebido|Отправлена на доработку",
}


def events(*assertions):
    """For each assertion, alone in a work, its events."""
    tables, _ = flattened(*(work(f"10.5555/{n}", assertion=[a]) for n, a in enumerate(assertions)))
    history = tables["work_history"]
    return [
        history.filter(doi=f"10.5555/{n}").select("event", "event_date").rows()
        for n in range(len(assertions))
    ]


def test_month_names():
    dates = {
        form.format(name): [("received", date(2021, month, 15 if "15" in form else 1))]
        for form, names in MONTHS.items()
        for month, name in enumerate(names.split(), 1)
    }
    found = events(*({"name": "received", "value": value} for value in dates))
    assert dict(zip(dates, found, strict=True)) == dates


def test_labels():
    expected = {
        label: [(event, date(2021, 6, 22))] if event else []
        for event, labels in LABELS.items()
        for label in labels.split("|")
    }
    found = events(*({"name": "x", "label": label, "value": "22.06.2021"} for label in expected))
    assert dict(zip(expected, found, strict=True)) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "Recebido em 1º de março de 2021; aceito em 04/05/2021",
        "Поступила в редакцию 01.03.2021 г. Принята к публикации 4 мая 2021 г.",
    ],
)
def test_sentences_whose_language_puts_the_day_first(sentence):
    assert events({"name": "note", "value": sentence}) == [
        [("received", date(2021, 3, 1)), ("accepted", date(2021, 5, 4))]
    ]


def test_a_short_month_name_is_no_month_without_a_day():
    assert events({"name": "accepted", "value": "sent out 2020-05-12"}) == [
        [("accepted", date(2020, 5, 12))]
    ]
