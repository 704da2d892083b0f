"""The binder: it looks names up, works out types, and finds the mistakes that a grammar cannot."""
