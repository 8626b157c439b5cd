"""The number of the rules that turn raw/ into rows."""

# Raise it with any change to the rows, digests or statuses that the same raw/ gives. Older homes
# are then upgraded. tests/test_numbers.py fails when the output changes and this does not.
RULES = 1
