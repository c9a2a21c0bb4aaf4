"""Makes a scorecard of a fitted scikit-learn classifier whose score is a sum over the attributes."""
