"""Values: how they sit in memory (`column`, `batch`), and what each SQL type knows about its own (`base`)."""
