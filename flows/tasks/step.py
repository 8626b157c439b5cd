"""What every task of crossduck has in common."""

import errno
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, ParamSpec, Protocol, Self, TypeVar, cast, overload

import duckdb
from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# What a network drive or a busy machine gives for a moment.
_PASSING = {errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.EAGAIN, errno.EBUSY, errno.EMFILE}


class Step(Protocol[Arguments, Result]):
    """A Prefect task. mypy takes Prefect's own type for a coroutine once a call has options."""

    @overload
    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result: ...
    @overload
    def __call__(self, *args: Any, wait_for: Sequence[object]) -> Result: ...
    @overload
    def __call__(
        self, *args: Any, return_state: Literal[True], wait_for: Sequence[object] = ()
    ) -> State[Result]: ...
    def with_options(self, *, retries: int) -> Self: ...


def step(
    run_name: str, *, repeatable: bool = False
) -> Callable[[Callable[Arguments, Result]], Step[Arguments, Result]]:
    """A task that is named for its work: `run_name` is a template over its arguments.

    One that is `repeatable` is tried again after a passing fault of the disk.
    """
    decorator: Any = task(
        name=run_name.split()[0],
        task_run_name=run_name,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=2 if repeatable else 0,
        retry_delay_seconds=[1, 5],
        retry_condition_fn=_is_passing_fault,
    )
    return cast(Callable[..., Step[Arguments, Result]], decorator)


def log_counts(counts: Mapping[str, int]) -> None:
    """For the run's log in Prefect. The terminal gets the command's own summary."""
    listed = ", ".join(f"{name} {number:,}" for name, number in counts.items())
    get_run_logger().info("%s", listed or "nothing to do")


def _is_passing_fault(_task: Any, _run: Any, state: State[Any]) -> bool:
    error = state.result(raise_on_failure=False)
    return isinstance(error, duckdb.IOException) or getattr(error, "errno", None) in _PASSING
