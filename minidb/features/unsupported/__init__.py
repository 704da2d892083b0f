"""The error 0A000 for valid SQL that minidb lacks, in place of a syntax error."""
