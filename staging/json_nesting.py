"""How deeply JSON is nested, at several times the speed of parsing it."""

import numpy as np


def deepest_nesting(text: bytes) -> int:
    """`text` is any number of valid JSON values, one after another."""
    data = np.frombuffer(text, np.uint8)
    # Setting one bit turns square brackets into curly ones.
    folded = data | 0x20
    brackets = np.flatnonzero((folded == ord("{")) | (folded == ord("}")))
    if not brackets.size:
        return 0

    quotes = data == ord('"')
    slashes = np.flatnonzero(data == ord("\\"))
    if slashes.size:
        # In a run of backslashes, every other one escapes the byte after it.
        starts_run = np.diff(slashes, prepend=-2) != 1
        run_start = np.maximum.accumulate(np.where(starts_run, slashes, 0))
        quotes[slashes[(slashes - run_start) % 2 == 0] + 1] = False

    # A bracket is inside a string when an odd number of quotes comes before it.
    in_string = np.bitwise_xor.accumulate(np.bitwise_xor.reduceat(quotes.view(np.uint8), brackets))
    outside = np.concatenate(([0], in_string[:-1])) == np.count_nonzero(quotes[: brackets[0]]) % 2
    steps = np.where(folded[brackets[outside]] == ord("{"), 1, -1)
    return int(steps.cumsum().max(initial=0))
