"""For each type, the values on which two implementations are most likely to differ."""

LITERALS = {
    "smallint": ["0", "-1", "7", "32767", "-32768"],
    "integer": ["0", "1", "-1", "-7", "2", "2147483647", "-2147483648"],
    "bigint": ["0", "-1", "3", "3000000000", "9223372036854775807", "-9223372036854775808"],
    "float8": ["0", "-0", "1.5", "1e308", "-1e308", "5e-324", "NaN", "Infinity", "-Infinity"],
    "real": ["0", "0.1", "3e38", "NaN"],
    "numeric": ["0", "1.0", "1.00", "-2.5", "1e30", "NaN", "Infinity"],
    "text": ["", "a", "a ", "B", "é", "\U0001f600", "\uffff", "x" * 300],
    "char(3)": ["", "a", "a\t", "ab"],
    "varchar(3)": ["", "a", "a ", "é"],
    "bytea": ["", r"\x00", r"\x0000", r"\xff"],
    "boolean": ["true", "false"],
    "date": ["2000-01-01", "1999-12-31", "infinity"],
    "timestamp": ["2000-01-01 12:00", "-infinity"],
    "timestamptz": ["2021-03-28 01:30+00", "infinity", "294276-12-31 23:30+00"],
    "interval": ["1 mon", "30 days", "-1 second"],
}
