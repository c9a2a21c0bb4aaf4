"""Results for people to read: text, JSON, a web page and plots."""
