"""What both wings measure with: splits, paired margins, and the one search over sets."""
