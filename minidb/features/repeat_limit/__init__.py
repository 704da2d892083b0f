"""The limit that views and WITH share, on how often one statement may bind their queries. It uses `Scope.counters`."""
