"""Check sums of ORCID iDs, ISSNs and ISBNs, for a whole column at once."""

from typing import NamedTuple

import numpy as np
import polars as pl

MALFORMED = -1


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


def check_sum_errors(identifiers: pl.Series, schemes: tuple[Scheme, ...]) -> pl.Series:
    """How far each check sum is off: 0 when it is right, MALFORMED when it has no such form."""
    errors = np.full(len(identifiers), MALFORMED, dtype=np.int64)
    for scheme in schemes:
        fits = identifiers.str.contains(scheme.form)
        characters = np.frombuffer(identifiers.filter(fits).str.join().item().encode(), np.uint8)
        digits = np.where(characters == ord("X"), 10, characters.astype(np.int64) - ord("0"))
        sums = digits.reshape(-1, len(scheme.weights)) @ np.array(scheme.weights)
        errors[fits.to_numpy()] = (sums - scheme.remainder) % scheme.modulus
    return pl.Series(errors)
