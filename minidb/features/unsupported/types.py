"""The forms that minidb lacks among those about types."""

from minidb.kernel.parser.rules import lacking, passing

LACKING = [
    lacking("arrays of arrays", "primary: (ARRAY '[' | subscripted '[' expression ']') @'['"),
    lacking("slices of arrays", "primary: subscripted '[' [expression] @':'"),
    lacking("this use of an array", "primary: PARAMETER @'['", "type: type (@'[' NUMBER | @ARRAY)"),
    lacking("writing into an array", "assignment: path @'['", "insert_source: '(' name,... @'['"),
    lacking("fields of a row", "primary: ('(' expression ')' | parenthesised_query) @'.'"),
    lacking("column types for a function", "from_item: [LATERAL] call (AS | [AS] name) '(' name type"),
    lacking("ROWS FROM", "from_item: [LATERAL] @ROWS FROM '('"),
    passing("object_kind: @(DOMAIN | TYPE)"),
]
