"""The batch executor."""
