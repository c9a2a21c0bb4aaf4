"""Which rows choose and which measure, and how rules compare on them."""
