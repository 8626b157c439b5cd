"""Finds ROR organisations in affiliation strings and funder names. Offline, and by rules alone."""
