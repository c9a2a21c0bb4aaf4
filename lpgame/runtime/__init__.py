"""What any long run needs: workers, a deadline, and output files that are written whole."""
