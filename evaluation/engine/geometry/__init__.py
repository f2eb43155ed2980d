"""The base matrix of some rows, and its transform into kernel values. It knows no labels."""
