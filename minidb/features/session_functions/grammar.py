"""The functions that SQL calls without parentheses."""

from minidb.kernel.parser.grammar.expressions import call_in_order
from minidb.kernel.parser.rules import Rule

SESSION_KEYWORDS = Rule(
    ("special_call: @(CURRENT_USER | CURRENT_ROLE | SESSION_USER | USER | CURRENT_CATALOG | CURRENT_SCHEMA)",),
    call_in_order,
)
