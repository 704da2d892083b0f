"""The syntax of arrays: `ARRAY[1, 2]`, subscripts, and `= ANY (array)`."""
