"""Scorecards against individuals, who each game the rule that they find. It imports nothing of the paper's game."""
