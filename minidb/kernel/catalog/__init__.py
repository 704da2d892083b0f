"""What exists in a database: schemas, tables, views, indexes and sequences, and which of them need which."""
