"""The forms that minidb lacks among those about routines."""

from minidb.kernel.parser.rules import lacking, passing

LACKING = [
    lacking("named arguments", "argument: function_name @('=>' | ':=')"),
    lacking("VARIADIC", "argument: @VARIADIC"),
    passing("object_kind: @(AGGREGATE | FUNCTION | PROCEDURE | ROUTINE | TRIGGER)"),
    lacking("{}", "statement: @(CALL | DO)"),
]
