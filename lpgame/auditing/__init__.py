"""Puts the floors below together into one audit of a table."""
