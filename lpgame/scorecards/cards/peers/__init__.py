"""Reads the cards of other tools: OptBinning, scorecardpy, and whatever writes PMML."""
