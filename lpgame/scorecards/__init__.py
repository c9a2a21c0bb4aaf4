"""The scorecard, and what becomes of it when people game it."""
