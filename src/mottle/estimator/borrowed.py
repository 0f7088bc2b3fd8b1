"""Calling scikit-learn's methods on points that Mottle has checked already."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, cast

from sklearn import config_context
from threadpoolctl import ThreadpoolController

from mottle.compute.blas import serial_blas
from mottle.compute.threads import run_all


def unchecked() -> AbstractContextManager[None]:
    settings = config_context(assume_finite=True, skip_parameter_validation=True)
    return cast(AbstractContextManager[None], settings)


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")


def run_repeatably[Item, Result](
    job: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Each job on one thread: with scikit-learn's own, sums and ties depend on their number."""

    def run(item: Item) -> Result:
        with unchecked(), _openmp().limit(limits=1):  # both hold for the calling thread only
            return job(item)

    with serial_blas():
        return run_all(run, items)
