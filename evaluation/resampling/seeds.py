"""Seeds that are the same in every process, on every machine and in every release."""

import hashlib
import json

import numpy as np


def derive_seed(*parts: object) -> int:
    """Hash numbers, strings and sequences of them into a 32-bit seed, which any library takes."""
    text = json.dumps(parts, default=_plain, sort_keys=True)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")


def _plain(part: object) -> object:
    if isinstance(part, np.generic | np.ndarray):
        return part.tolist()
    raise TypeError(f"a seed is derived from numbers and strings, not from {type(part).__name__}")
