"""The forms that minidb lacks among those about routines and triggers."""

from minidb.features.unsupported.grammar import CREATE
from minidb.kernel.parser.grammar import add_keywords, may_be_absent
from minidb.kernel.parser.rules import lacking

add_keywords("ATOMIC LEAKPROOF REFERENCING RETURN SUPPORT")
may_be_absent("parameter_mode parameters routine_option trigger_level")

LACKING = [
    lacking("VARIADIC", "argument: @VARIADIC", "parameter_mode: @VARIADIC"),
    lacking("a body that is not a string", "routine_option: (@RETURN | @BEGIN ATOMIC)", hint="Write AS $$ ... $$."),
    lacking("{} for a routine", "routine_option: @(LEAKPROOF | RESET | SUPPORT | TRANSFORM | WINDOW)"),
    lacking("an aggregate without arguments", "parameters: '(' @'*'"),
    lacking("constraint triggers", f"statement: {CREATE} @CONSTRAINT TRIGGER"),
    lacking("transition tables", "trigger_level: @REFERENCING"),
    lacking("this form of ALTER", "alteration: @(ENABLE | DISABLE) (ALWAYS | REPLICA | ROW | RULE)"),
]
