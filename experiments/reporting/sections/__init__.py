"""The sections of a comparison's report. One that does not apply has no blocks."""
