"""Find a tuner from its text, tell tuners apart, and check a new one."""
