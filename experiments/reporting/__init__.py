"""Reports: one offline HTML page, with each table and figure as a file of its own."""

import lazy_loader

# Loaded on first use, so that writing a CSV file loads neither matplotlib nor the statistics.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
