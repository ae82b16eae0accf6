"""The regraft command."""
