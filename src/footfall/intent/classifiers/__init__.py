"""Naive Bayes, a decision table and their hybrid, as scikit-learn estimators over binned data."""

from footfall.intent.classifiers.estimators import DTNB, DecisionTable, NaiveBayes

__all__ = ["DTNB", "DecisionTable", "NaiveBayes"]
