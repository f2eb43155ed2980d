"""Propose points. This layer knows nothing of SVMs or data."""
