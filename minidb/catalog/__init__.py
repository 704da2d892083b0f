"""Which tables exist, and what their columns are."""
