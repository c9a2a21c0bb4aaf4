"""From a labelled table and a scenario to a game."""
