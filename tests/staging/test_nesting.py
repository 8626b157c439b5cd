"""The limit on nesting."""

import random

import pytest

from crossduck.core.settings import Limits
from crossduck.staging.decoding.input_decoding import decode_shard_input
from crossduck.staging.decoding.nesting import is_nested_deeper
from crossduck.staging.shards.inputs import Passed, read_planned
from tests.staging.test_reader_json import random_works
from tests.support.reader import WORKS, dumps, lines
from tests.support.shards import planned, stored


def damage_in(home, data, **limits):
    """The reasons that reading and decoding give."""
    reasons = []
    for item in read_planned(*planned(home, stored(home, data), 100)):
        if isinstance(item, Passed):
            reasons.append(item.found.reason)
        else:
            decoded = decode_shard_input(item, Limits(**limits), refuses_saved_layouts=True)
            reasons += [damage.reason for _, damage in decoded.damaged]
    return reasons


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
