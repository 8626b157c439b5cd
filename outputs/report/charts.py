"""The report's charts, as Vega-Lite specifications. Text from records enters only as data."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

Rows = Sequence[Mapping[str, Any]]
Spec = dict[str, Any]

_INK, _MUTED, _GRID = "#1c2733", "#5d6b79", "#e8ecf0"
_FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"
# Told apart with the common kinds of colour blindness too. Grey is kept for "the rest".
_COLOURS = ["#23679e", "#e9a23b", "#3fa796", "#c9573d", "#8c6bb1", "#86bfe6"]
_GREY = "#b9c2cb"
_BAR = "#5b9bcb"
_RANK_HEIGHT = 35


def ranked_bars(rows: Rows, names: Sequence[str], *, is_share: bool = False) -> Spec:
    """Rows have the label, detail and value that `names` names. Labels stand above their bars."""
    number = ".1%" if is_share else ","
    top = 1 if is_share else max(row["value"] for row in rows)
    # By rank and not by label, so that two works with one title stay two bars.
    base = _chart([{**row, "rank": rank} for rank, row in enumerate(rows)]).encode(
        y=alt.Y("rank:O", axis=None),
        tooltip=[
            alt.Tooltip("label:N", title=names[0]),
            alt.Tooltip("detail:N", title=names[1]),
            alt.Tooltip("value:Q", title=names[2], format=number),
        ],
    )
    bar: dict[str, Any] = {"height": 7, "yOffset": 9, "cornerRadius": 2}
    text: dict[str, Any] = {"dy": -4, "fontSize": 12.5, "color": _INK}
    chart = alt.layer(
        base.mark_bar(color=_GRID, **bar).encode(x=alt.value(0), x2=alt.value("width")),
        base.mark_bar(color=_BAR, **bar).encode(
            x=alt.X("value:Q", axis=None, scale=alt.Scale(domain=[0, top], nice=False))
        ),
        base.mark_text(align="left", limit=alt.ExprRef("width - 75"), **text).encode(
            x=alt.value(0), text="label:N"
        ),
        base.mark_text(align="right", fontWeight=600, **text).encode(
            x=alt.value("width"), text=alt.Text("value:Q", format=number)
        ),
    )
    return _finished(chart, _RANK_HEIGHT * len(rows))


def yearly_columns(rows: Rows, years: Sequence[int], groups: Sequence[str]) -> Spec:
    """Rows have year, group and works. The last group is grey."""
    colours = dict(zip(groups, [*_COLOURS[: len(groups) - 1], _GREY], strict=True))
    present = [group for group in groups if any(row["group"] == group for row in rows)]
    every = next(gap for gap in (1, 2, 5, 10, 20, 50, 100, 1000) if len(years) / gap <= 20)
    ticks = [year for year in years if year % every == 0] or list(years)
    chart = (
        _chart([{**row, "order": groups.index(row["group"])} for row in rows])
        .mark_bar()
        .encode(
            x=alt.X(
                "year:O",
                title="Year",
                scale=alt.Scale(domain=list(years), paddingInner=0.15, round=False),
                axis=alt.Axis(values=ticks, labelAngle=0, labelOverlap=True, labelSeparation=8),
            ),
            y=_works_axis(rows),
            color=alt.Color(
                "group:N",
                title=None,
                scale=alt.Scale(domain=present, range=[colours[group] for group in present]),
                legend=alt.Legend(columns=alt.ExprRef("max(1, floor(containerSize()[0] / 150))")),
            ),
            order="order:Q",
            tooltip=[
                alt.Tooltip("year:O", title="Year"),
                alt.Tooltip("group:N", title="Type"),
                alt.Tooltip("works:Q", title="Works", format=","),
            ],
        )
    )
    return _finished(chart, 240)


def histogram(rows: Rows) -> Spec:
    """Rows have days, the label of a span, and works."""
    chart = (
        _chart(rows)
        .mark_bar(color=_BAR)
        .encode(
            x=alt.X(
                "days:O",
                title="Days",
                sort=None,
                axis=alt.Axis(
                    labelAngle=0,
                    labelOverlap=True,
                    labelSeparation=8,
                    bandPosition=0,
                    labelExpr="split(datum.label, '–')[0]",
                ),
            ),
            y=_works_axis(rows),
            tooltip=[
                alt.Tooltip("days:O", title="Days"),
                alt.Tooltip("works:Q", title="Works", format=","),
            ],
        )
    )
    return _finished(chart, 180)


def _chart(rows: Rows) -> alt.Chart:
    return alt.Chart({"values": list(rows)})


def _works_axis(rows: Rows) -> alt.Y:
    # More ticks than works would put one at half a work.
    ticks = min(4, max(row["works"] for row in rows))
    axis = alt.Axis(tickCount=ticks, format=",d", domain=False, ticks=False)
    return alt.Y("works:Q", title="Works", axis=axis)


def _finished(chart: alt.Chart | alt.LayerChart | alt.FacetChart, height: int) -> Spec:
    styled = (
        chart.properties(width="container", height=height, padding=1)
        .configure(font=_FONT, background="transparent")
        .configure_view(stroke=None)
        .configure_axis(
            labelColor=_MUTED,
            titleColor=_MUTED,
            titleFontWeight="normal",
            labelFontSize=11,
            labelPadding=5,
            gridColor=_GRID,
            domainColor=_GREY,
            tickColor=_GREY,
        )
        .configure_legend(orient="top", labelColor=_INK, labelFontSize=12, symbolType="square")
    )
    spec: Spec = styled.to_dict()
    return spec
