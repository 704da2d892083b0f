"""The forms that minidb lacks among those about queries."""

from minidb.kernel.parser.rules import lacking

LACKING = lacking("{}", "special_call: @(CURRENT_TIME | (NORMALIZE | TREAT) '(' | COLLATION FOR '(')")
