"""CREATE COLLATION, and the locale and character set of a database or a column."""
