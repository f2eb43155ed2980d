"""Studies: data sets × methods × repeats under one protocol, stored as they run."""
