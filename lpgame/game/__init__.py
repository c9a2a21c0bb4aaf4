"""The paper's game: one adversary moves all bad objects, and the classifier is retrained. It imports no scorecard."""
