"""The paper's game: the best strategy of one coordinated adversary against a classifier that retrains."""
