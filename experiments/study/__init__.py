"""Studies: data sets × methods × repeats under one protocol, stored as they run."""

import lazy_loader

# Loaded on first use: a worker needs neither the store nor the report.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
