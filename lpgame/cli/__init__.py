"""The `lpgame` command."""
