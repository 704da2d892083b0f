"""Transactions: what each one sees (`snapshots`), what it waits for (`locks`), and how it ends."""
