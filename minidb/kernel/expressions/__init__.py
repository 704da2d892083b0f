"""Bound expressions, which know their types and can evaluate themselves, and the functions that they call."""
