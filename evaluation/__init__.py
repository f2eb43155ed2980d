"""Score points. This layer knows nothing of tuners."""

import lazy_loader

# Loaded on first use, so that reading a file does not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
