"""The slow imports, done once in the process that killed commands are forked from."""

import great_expectations  # noqa: F401
import prefect.main  # noqa: F401

import crossduck.cli  # noqa: F401
