"""The scorecard, its formats and peers' cards."""
