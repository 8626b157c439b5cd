"""An expectation of our own: the form and check digit of ORCID iDs, ISSNs and ISBNs.

Importing this registers it with Great Expectations. engine.warm_up does so.
"""

from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from great_expectations.execution_engine.pandas_execution_engine import PandasExecutionEngine
from great_expectations.expectations.expectation import ColumnMapExpectation
from great_expectations.expectations.metrics.map_metric_provider import (  # type: ignore[attr-defined]
    ColumnMapMetricProvider,
    column_condition_partial,
)


class Scheme(NamedTuple):
    form: str
    # One for each character; a hyphen's is 0.
    weights: tuple[int, ...]
    modulus: int
    remainder: int = 0


# ISO 7064 MOD 11-2: the weights are the falling powers of two, modulo 11.
ORCID = (
    Scheme(
        "^([0-9]{4}-){3}[0-9]{3}[0-9X]$",
        (10, 5, 8, 4, 0, 2, 1, 6, 3, 0, 7, 9, 10, 5, 0, 8, 4, 2, 1),
        11,
        remainder=1,
    ),
)
ISSN = (Scheme("^[0-9]{4}-[0-9]{3}[0-9X]$", (8, 7, 6, 5, 0, 4, 3, 2, 1), 11),)
ISBN = (
    Scheme("^[0-9]{9}[0-9X]$", (10, 9, 8, 7, 6, 5, 4, 3, 2, 1), 11),
    Scheme("^[0-9]{13}$", (1, 3, 1, 3, 1, 3, 1, 3, 1, 3, 1, 3, 1), 10),
)
_SCHEMES = {"orcid": ORCID, "issn": ISSN, "isbn": ISBN}


class ValidCheckDigit(ColumnMapMetricProvider):
    condition_metric_name = "column_values.valid_check_digit"
    condition_value_keys = ("identifier",)

    @column_condition_partial(engine=PandasExecutionEngine)
    def in_pandas(cls, column: pd.Series, identifier: str, **_: Any) -> pd.Series:
        texts, valid = pl.Series(column).cast(pl.String), np.zeros(len(column), bool)
        for scheme in _SCHEMES[identifier]:
            fits = texts.str.contains(scheme.form)
            codes = np.frombuffer(texts.filter(fits).str.join().item().encode(), np.uint8)
            digits = np.where(codes == ord("X"), 10, codes.astype(np.int64) - ord("0"))
            sums = digits.reshape(-1, len(scheme.weights)) @ np.array(scheme.weights)
            valid[fits.to_numpy()] = sums % scheme.modulus == scheme.remainder
        return pd.Series(valid, column.index)


class ExpectColumnValuesToHaveValidCheckDigit(ColumnMapExpectation):
    identifier: Literal["orcid", "issn", "isbn"]
    map_metric: ClassVar[str] = ValidCheckDigit.condition_metric_name
    success_keys: ClassVar[tuple[str, ...]] = ("identifier", "mostly")
