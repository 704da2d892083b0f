"""The forms that minidb lacks among those about types."""

from minidb.kernel.parser.rules import lacking

LACKING = [
    lacking("arrays of arrays", "primary: ARRAY '[' @'['", "assignment: path '[' expression ']' @'['"),
    lacking("assigning to a slice", "assignment: path '[' [expression] @':'"),
    lacking("a subscript in the column list of INSERT", "insert_source: '(' name,... @'['"),
    lacking("column types for a function", "from_item: [LATERAL] call (AS | [AS] name) '(' name type"),
    lacking("ROWS FROM", "from_item: [LATERAL] @ROWS FROM '('"),
    lacking("composite types", "statement: CREATE TYPE table_name AS @'('"),
    lacking("this form of CREATE TYPE", "statement: CREATE TYPE table_name [AS RANGE | '(']"),
    lacking("this form of ALTER", "type_change: (@VALIDATE | SET @'(')"),
]
