"""The built-in tuners, one algorithm a file. Most search the unit cube, mapped to the box."""
