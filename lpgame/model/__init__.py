"""Games, results, and the evaluator that scores a strategy. Nothing here knows a solver or a table."""
