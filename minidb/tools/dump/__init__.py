"""Dumps: `script` writes a database as the SQL that makes it again, and `files` saves that text."""
