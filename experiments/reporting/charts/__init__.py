"""Functions that draw on an empty figure. They know nothing of pages or captions."""
