"""SQL text to a syntax tree. Nothing here knows which tables, types or functions exist."""
