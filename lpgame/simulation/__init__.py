"""The paper's games that the evaluator cannot score, and the paper's box bounds."""
