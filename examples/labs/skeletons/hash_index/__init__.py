"""A hash index, for `CREATE INDEX ... USING hash`. It is added with `index_kind`, as an extension would add it."""
