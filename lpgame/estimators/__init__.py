"""lpgame as scikit-learn estimators."""
