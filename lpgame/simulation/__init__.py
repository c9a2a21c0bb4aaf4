"""Games that the evaluator cannot score."""
