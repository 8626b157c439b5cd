"""Fixtures that all tests share."""

from tests.standin import standin  # noqa: F401
