"""The words for a manuscript's editorial events, as `folded` leaves them."""

_ENGLISH = {
    "other": (
        r"correction|erratum|retract|withdraw|change|preprint|conference|number of|rate of"
        r"|published by"
        r"|request|decision|reviews? (?:received|submitted)|reports? received|(?:for|to) revis"
    ),
    "published": r"publish(?:ed)?\b|online|\b[ep]pub|print publication|publication date\b",
    "accepted": r"accept|approved",
    "revised": r"revis|\brev.rec|re-?submi|final (?:form|version)",
    "received": r"receiv|receipt|submi(?:tted|ssion)",
}
# Portuguese and Spanish, French, Italian, German, Turkish and Russian, in that order.
_OTHER_LANGUAGES = {
    "other": r"на (?:доработку|рецензи)|(?:para|per(?: la)?) revis|zur (?:uberarb|begutacht)",
    "published": (
        r"publicad[oa]|(?:data|fecha) de publicac|\bpubliee?\b|pubblicat[oa]|data di pubblicazione"
        r"|veroe?ffentlicht|veroffentlichungsdatum|publiziert"
        r"|yayi[mn](?:lanma|landi| tarihi)|опубликован|дата публикации"
    ),
    "accepted": (
        r"\baceit[aoe]|acepta[dc]|apro[vb]a[dc]|acceptee?(?:$|\W)|accetta[tz]|approva(?:t[oa]|zione)"
        r"|angenommen|annahme|akzeptiert|genehmigt|freigegeben|\bkabul|\bonay"
        r"|принят|одобрен|утвержд"
    ),
    "revised": (
        r"revisad[oa]|revisao|\brevist[oa] em|reformulad|\brivisto|revisionat|revisione"
        r"|ue?berarbeit|revidiert|duzeltme|reviz(?:e|yon)"
        r"|доработ|после рецензирования|исправлен|пересмотр"
    ),
    "received": (
        r"rec[ei]bid[oa]|recebimento|recepc(?:ao|ion)|rececao|submetid[oa]|submissao|enviad[oa]"
        r"|\benvio\b|\brecu\b|\bsoumis|ricevut[oa]|ricezione|ricevimento|pervenut[oa]|inviat[oa]"
        r"|\binvio\b|sottomess[oa]|sottomissione|sottopost[oa]|presentat[oa]\b"
        r"|eingegangen|eingang|eingereicht|einreichung|\berhalten"
        r"|\bgelis\b|gonderi[ml]|basvuru|\balin(?:di|ma|is)|teslim"
        r"|поступ(?:ил|лен)|получен|\bпода[нч]|представлен|отправлен"
    ),
}

# The first match wins: "accepted manuscript published" is a publication, and "received in
# revised form" a revision. Dates of other things must not pass for the work's own.
EVENTS = {event: f"{words}|{_OTHER_LANGUAGES[event]}" for event, words in _ENGLISH.items()}
# All those languages write the day before the month.
DAY_FIRST_WORDS = "|".join(words for event, words in _OTHER_LANGUAGES.items() if event != "other")
# A value that tells a history whatever its label. It is not folded, to be cheap.
OPENS_A_HISTORY = (
    r"^(?:Received|Submitted|Rec[ei]bido|Submetido|Reçu|Ricevuto|Eingegangen|Eingereicht"
    r"|Geliş|Поступила|Получена)(?: (?:em|el|le|il|am|[Tt]arihi|в редакцию))?:? [0-9A-Z]"
)
