"""Finds the work that a reference describes. Offline, and from that reference and the works alone.

`descriptions` reads both sides, `blocking` proposes pairs, `comparisons` compares them, and
`matcher` weighs the comparisons and chooses.
"""
