"""Decides what a column's cells mean: numbers, dates or categories."""
