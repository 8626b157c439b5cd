"""Dates as people write them: 2024-4-2, 27 May 2026, May 27th, 2026, 26/02/2024."""

from collections.abc import Iterable

import polars as pl

# English, German, French, Spanish, Portuguese, Italian, Turkish and Russian, folded.
_MONTH_NAMES = (
    "jan january januar janner janvier enero janeiro gennaio ocak январь января",
    "feb february februar fevrier febrero fevereiro febbraio subat февраль февраля",
    "mar march marz maerz mars marzo marco mart март марта",
    "apr april avril abril aprile nisan апрель апреля",
    "may mai mayo maio maggio mayis маи мая",
    "jun june juni juin junio junho giugno haziran июнь июня",
    "jul july juli juillet julio julho luglio temmuz июль июля",
    "aug august aout agosto agustos август августа",
    "sep sept september septembre septiembre setembro settembre eylul сентябрь сентября",
    "oct october oktober octobre octubre outubro ottobre ekim октябрь октября",
    "nov november novembre noviembre novembro kasim ноябрь ноября",
    "dec december dezember decembre diciembre dezembro dicembre aralik декабрь декабря",
)
# Some of these are also other words, so they count only between a day and a year.
_SHORT_NAMES = (
    "janv ene gen oca янв",
    "fev fevr sub фев февр",
    "mrz мар",
    "avr abr nis апр",
    "mag",
    "giu haz июн",
    "juil lug tem июл",
    "ago agu авг",
    "set sett eyl сен сент",
    "okt out ott eki окт",
    "kas ноя нояб",
    "dez dic ara дек",
)
_MONTHS = {
    name: number
    for spellings in (_MONTH_NAMES, _SHORT_NAMES)
    for number, names in enumerate(spellings, 1)
    for name in names.split()
}
_SURE_NAMES = " ".join(_MONTH_NAMES).split()


def _one_of(names: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(names, key=len, reverse=True)) + ")"


_ANY_NAME = _one_of(_MONTHS)
_NAME = _one_of(name for name in _SURE_NAMES if name.isascii())
_CYRILLIC_NAME = _one_of(name for name in _SURE_NAMES if not name.isascii())
_YEAR = "[12][0-9]{3}"
_PART = "[0-9]{1,2}"
_DAY = rf"{_PART}(?:st|nd|rd|th|er|o|[°»\"]|-го)?"
_GAP = r"(?:[ ,./-]|(?-u:\b)(?:of|del?) )*"
_MARK = " ?[./-] ?"
_YEAR_FIRST = f"{_YEAR}{_MARK}{_PART}{_MARK}{_PART}"
_YEAR_LAST = f"{_PART}{_MARK}{_PART}{_MARK}{_YEAR}"
_TIME = r"(?:[t, ]+[0-9]{1,2}:[0-9]{2}[0-9:.]*(?:z|[+-][0-9:]{4,5})?)?"
_FORMS = (
    _YEAR_FIRST,
    _YEAR_LAST,
    f"{_DAY}{_GAP}{_ANY_NAME}{_GAP}{_YEAR}",
    f"{_NAME}{_GAP}{_DAY}[ ,./-]+{_YEAR}",
    f"{_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
    f"{_NAME}{_GAP}{_YEAR}",
    f"{_YEAR}[./-]{_PART}",
    f"{_PART}[./-]{_YEAR}",
    f"{_YEAR}(?:[01][0-9][0-3][0-9])?",
)
# Matches one date in folded text, and captures it without its time of day.
DATE_PATTERN = rf"((?-u:\b)(?:{'|'.join(_FORMS)})|{_CYRILLIC_NAME}{_GAP}{_YEAR}){_TIME}(?-u:\b)"


def folded(text: pl.Expr) -> pl.Expr:
    """Lower case without accents, which publishers leave out and Turkish capitals blur."""
    decomposed = text.str.to_lowercase().str.normalize("NFKD")
    return decomposed.str.replace_all("[\u0300-\u036f]", "").str.replace_all("ı", "i")


def read_dates(frame: pl.DataFrame, written: str) -> pl.DataFrame:
    """Add day_first and month_first, the two readings of a column that DATE_PATTERN captured.

    They are equal unless the date is all numbers with the year last. A reading that is not in
    the calendar is null. Also adds precision.
    """
    text = pl.col(written).str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})$", "${1}-${2}-${3}")
    year, named, first, second = (pl.col(name) for name in ("_year", "_named", "_first", "_second"))
    numbers = text.str.replace(_YEAR, " ").str.extract_groups("([0-9]+)(?:[^0-9]+([0-9]+))?")
    parts = frame.with_columns(
        _year=text.str.extract(f"({_YEAR})"),
        _named=text.str.extract(f"({_ANY_NAME})").replace_strict(
            _MONTHS, default=None, return_dtype=pl.String
        ),
        _first=numbers.struct[0],
        _second=numbers.struct[1],
    )
    month = pl.coalesce(named, first)
    day = pl.when(named.is_null()).then(second).otherwise(first)
    month_first = _date(year, month, day)
    return parts.with_columns(
        month_first=month_first,
        day_first=pl.when(pl.col(written).str.contains(f"^{_YEAR_LAST}$"))
        .then(_date(year, day, month))
        .otherwise(month_first),
        precision=pl.when(day.is_not_null())
        .then(pl.lit("day"))
        .when(month.is_not_null())
        .then(pl.lit("month"))
        .otherwise(pl.lit("year")),
    ).drop("_year", "_named", "_first", "_second")


def _date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    joined = pl.concat_str(year, month.fill_null("1"), day.fill_null("1"), separator="-")
    return joined.str.to_date("%Y-%m-%d", strict=False)
