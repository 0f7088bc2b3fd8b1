"""How kernels are compiled and cached. Numba's options are chosen here and nowhere else."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Kernels are serial and release the GIL: `threads` runs them side by side. No fastmath, so NaN
# keeps its meaning and sums keep their order. Callers own all memory, so nothing is counted.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _digest_of_kernel_sources() -> int:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return zlib.crc32(b"".join(s for s in sources if b"compute.jit" in s or b"from numba" in s))


_DIGEST = _digest_of_kernel_sources()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    return _cached(function, _OPTIONS)


def allocating_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, for one that makes arrays of its own. It is slower to compile."""
    return _cached(function, _OPTIONS | {"_nrt": True})


def _cached[Function: Callable[..., Any]](function: Function, options: dict[str, Any]) -> Function:
    # Numba's cache overlooks edits to callees in other files, so the entry is named for them all.
    function.__qualname__ += f"_{_DIGEST:08x}"
    compiled = numba.jit(function, **options)
    with suppress(RuntimeError):  # neither the installation nor the home folder is writable
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


class _QuickCache(FunctionCache):
    """Numba's own first imports its whole compiler, which is a third of a short command's time.

    Compiled code needs only the runtime's symbols.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call."""
    compiled = numba.jit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, compiled)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inlined`, for a function too long to copy into each caller."""
    return cast(Function, numba.jit(function, no_cpython_wrapper=True, **_OPTIONS))


class _AnnounceCompiling(event.Listener):
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("mottle."):
            self.announced = True
            logging.getLogger("mottle").info("Compiling for this CPU, once for each kind of job.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _AnnounceCompiling())
