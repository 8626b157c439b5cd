"""Invented ROR records, in either schema."""


def ror(number):
    return f"https://ror.org/0{number:06}00"


def organization(
    number,
    name,
    place=("GB", None),
    *,
    types=("education",),
    status="active",
    labels=(),
    aliases=(),
    acronyms=(),
    parents=(),
    successors=(),
    funder_ids=(),
):
    """A record in schema 2. The place is a country code and a city."""
    kinds = {"label": labels, "alias": aliases, "acronym": acronyms}
    names = [{"value": each, "types": [kind]} for kind in kinds for each in kinds[kind]]
    ties = {"parent": parents, "successor": successors}
    funder = {"type": "fundref", "all": list(funder_ids), "preferred": None}
    return {
        "id": ror(number),
        "names": [*names, {"value": name, "types": ["label", "ror_display"], "lang": None}],
        "types": list(types),
        "status": status,
        "locations": [{"geonames_details": {"country_code": place[0], "name": place[1]}}],
        "relationships": [{"type": kind, "id": ror(n)} for kind in ties for n in ties[kind]],
        "external_ids": [funder] if funder_ids else [],
    }


def in_schema_1(record):
    def named(kind):
        return [name["value"] for name in record["names"] if name["types"] == [kind]]

    place = record["locations"][0]["geonames_details"]
    return {
        "id": record["id"],
        "name": record["names"][-1]["value"],
        "types": [kind.title() for kind in record["types"] if kind != "funder"],
        "status": record["status"],
        "aliases": named("alias"),
        "acronyms": named("acronym"),
        "labels": [{"label": label, "iso639": "xx"} for label in named("label")],
        "country": {"country_code": place["country_code"]},
        "addresses": [{"city": place["name"], "geonames_city": {"geonames_admin1": {}}}],
        "relationships": [tie | {"type": tie["type"].title()} for tie in record["relationships"]],
        "external_ids": dict(zip(["FundRef"], record["external_ids"], strict=False)),
    }


def author(*affiliations):
    """Each affiliation is its text, or its text and a deposited id."""

    def deposited(name, ror_id=None):
        return {"name": name} | ({"id": [{"id": ror_id, "id-type": "ROR"}]} if ror_id else {})

    each = [deposited(*([a] if isinstance(a, str) else a)) for a in affiliations]
    return [{"family": "Okafor", "affiliation": each}]
