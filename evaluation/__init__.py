"""Score points. This layer knows nothing of tuners."""
