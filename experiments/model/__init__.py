"""Tune one data set: the estimators, the nested estimate of `tune`, and the saved model."""
