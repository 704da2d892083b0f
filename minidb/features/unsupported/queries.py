"""The forms that minidb lacks among those about queries."""

from minidb.features.unsupported.grammar import INTERVAL_FIELD
from minidb.kernel.parser.rules import lacking

LACKING = [
    lacking("{}", "expression: row_value @OVERLAPS"),
    lacking("WITHIN GROUP", "filtered_call: call @WITHIN GROUP"),
    lacking("fields in an interval type", f"column_definition: name INTERVAL @{INTERVAL_FIELD}"),
    lacking("fields in an interval type", f"alteration: altered_column [SET DATA] TYPE INTERVAL @{INTERVAL_FIELD}"),
    lacking("this interval qualifier", f"primary: INTERVAL string ({INTERVAL_FIELD} @TO | SECOND @'(')"),
    lacking("{}", "special_call: @(CURRENT_TIME | CURRENT_ROLE | (NORMALIZE | TREAT) '(' | COLLATION FOR '(')"),
]
