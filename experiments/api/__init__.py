"""Tune SVMs fast, and compare ways of tuning them."""

import lazy_loader

# The names stand in __init__.pyi and load on first use, so `svmtune --help` waits for no library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
