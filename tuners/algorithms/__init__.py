"""The built-in tuners, one algorithm a file."""
