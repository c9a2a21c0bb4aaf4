"""The local search for a strategy of great gain, by block coordinate ascent from many starts."""
