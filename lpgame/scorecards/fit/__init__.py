"""Fits the scorecard of least attacked cost, and the simpler cards that it has to beat."""
