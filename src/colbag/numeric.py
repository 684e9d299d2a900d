"""Array types, and the compiler for inner loops."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np
import numpy.typing as npt
import platformdirs

Floats = npt.NDArray[np.float64]
Ints = npt.NDArray[np.int64]
Bools = npt.NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])


@cache
def _digest(module: ModuleType) -> str:
    """Hash a module's source, and that of each colbag module whose names it has imported."""
    used = {inspect.getmodule(value) for value in vars(module).values()} - {module}
    ours = sorted(_digest(other) for other in used if other and other.__name__[:7] == "colbag.")
    return hashlib.sha256((inspect.getsource(module) + "".join(ours)).encode()).hexdigest()[:16]


def _cache_folder(function: Callable[..., Any]) -> Path:
    return platformdirs.user_cache_path("colbag") / _digest(sys.modules[function.__module__])


def is_cached(function: Callable[..., Any]) -> bool:
    """Return whether a compiled function's machine code is on the disk."""
    python = "".join(map(str, sys.version_info[:2]))
    return any(_cache_folder(function).glob(f"*/*.{function.__name__}-*.py{python}.*.nbc"))


def compiled(function: _Function) -> _Function:
    """Compile with Numba on first use and keep the result on disk. NaN keeps its meaning."""
    import numba  # half a second, which a process without inner loops should not pay

    # Numba notices changes to a function's own file only, and would keep running the old code of
    # a callee from another file. It takes the folder from its settings as it decorates.
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(_cache_folder(function))
    try:
        return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        config.CACHE_DIR = usual
