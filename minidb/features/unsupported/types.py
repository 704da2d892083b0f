"""The forms that minidb lacks among those about types."""

from minidb.kernel.parser.rules import lacking, passing

LACKING = [
    lacking("arrays of arrays", "primary: (ARRAY '[' | subscripted '[' expression ']') @'['"),
    lacking("assigning to a slice", "assignment: path '[' [expression] @':'"),
    lacking("a subscript in the column list of INSERT", "insert_source: '(' name,... @'['"),
    lacking("column types for a function", "from_item: [LATERAL] call (AS | [AS] name) '(' name type"),
    lacking("ROWS FROM", "from_item: [LATERAL] @ROWS FROM '('"),
    passing("object_kind: @(DOMAIN | TYPE)"),
]
