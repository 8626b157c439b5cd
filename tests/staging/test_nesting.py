"""The limit on nesting."""

import random

import pytest

from crossduck.core.settings import Limits
from crossduck.staging.decoding.nesting import is_nested_deeper
from crossduck.staging.shards.contents import Contents
from tests.staging.test_reader_json import random_works
from tests.support.reader import WORKS, dumps, lines
from tests.support.shards import planned, read, stored


def damage_in(home, data, **limits):
    """The reasons that reading and decoding give."""
    (shard,) = planned(home, stored(home, data), 100, limits=Limits(**limits))
    (batches, remarks), contents = read(shard), Contents(shard)
    for batch in batches:
        contents.add(batch)
    return [each.reason for each in remarks] + [each.reason for _, each in contents.damaged]


@pytest.mark.parametrize("key", [b"x", b"title"])
@pytest.mark.parametrize(
    "wrap", [b"%s\n", b'{"items": [%s]}', b'{"message-type": "funder", "message": %s}']
)
def test_nesting_limit(home, wrap, key):
    def nested(depth):
        inner = b'["]}\\\\",' * (depth - 1) + b"0" + b"]" * (depth - 1)
        return lines(WORKS) + wrap % (b'{"DOI": "10.5555/deep", "%s": %s}' % (key, inner))

    assert damage_in(home, nested(64)) == []
    for depth in (65, 200_000):
        (reason,) = damage_in(home, nested(depth))
        assert "nesting" in reason


def test_a_limit_below_the_depth_of_ordinary_works_holds_too(home):
    data = lines([{"DOI": "10.5555/a", "issued": {"date-parts": [[2020]]}}])
    assert (len(damage_in(home, data, nesting=4)), len(damage_in(home, data, nesting=3))) == (0, 1)


@pytest.mark.parametrize("depth", [65, 200_000])
@pytest.mark.slow
def test_a_deep_line_among_plain_ones_is_named(home, depth):
    deep = b'{"DOI": "10.5555/deep", "x": %s}\n' % (b"[" * depth + b"]" * depth)
    (reason,) = damage_in(home, lines(WORKS[1:2] * 15000) + deep + lines(WORKS))
    assert " 15001 " in reason


def test_nesting_is_measured_exactly():
    def depth(value):
        children = value.values() if isinstance(value, dict) else value
        return 1 + max(map(depth, children), default=0) if isinstance(value, dict | list) else 0

    rng = random.Random(0)
    for _ in range(300):
        works = random_works(rng)
        deepest = depth(works)
        assert is_nested_deeper(dumps(works), deepest - 1)
        assert not is_nested_deeper(dumps(works), deepest)
