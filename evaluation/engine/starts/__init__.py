"""Stored solutions, and the starts that are made of them."""
