"""Watches a deployed card on new rows without labels, for drift and for gaming."""
