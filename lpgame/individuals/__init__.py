"""Applicants who each game the rule that they meet: their moves, their responses, and the card that holds."""
