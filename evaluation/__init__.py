"""Score points. This layer knows nothing of tuners."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that reading a file does not wait for Numba.
_HOMES = {
    "KERNELS": "kernels",
    "SVMObjective": "objective",
    "compile_engine": "engine.fits",
    "make_preprocessor": "preprocessing",
    "make_svc": "kernels",
    "resolve_metric": "metrics",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
