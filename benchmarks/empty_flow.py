"""empty_flow.py [MODULE...]: the least that any Prefect flow with these imports can cost."""

import importlib
import sys

from prefect import flow


@flow
def empty() -> None:
    pass


if __name__ == "__main__":
    for module in sys.argv[1:]:
        importlib.import_module(module)
    empty()
