"""Join tuners and evaluation: studies, statistics, reports, the estimator, the command line."""
