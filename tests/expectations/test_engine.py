"""Great Expectations is imported without scipy.stats, which a few expectations still need."""

import math

import pandas as pd
import pytest

from crossduck.expectations.engine import validate


def test_an_expectation_on_a_distribution_finds_its_library():
    even = {"values": ["a", "b"], "weights": [0.5, 0.5]}
    kwargs = {"column": "x", "partition_object": even, "threshold": 0.1}
    kind = "expect_column_kl_divergence_to_be_less_than"
    verdict = validate(pd.DataFrame({"x": list("aaab")}), kind, kwargs, 1)
    assert verdict.observed == pytest.approx(0.75 * math.log(1.5) + 0.25 * math.log(0.5))
    assert not verdict.success
