"""GREATEST and LEAST are keywords, so they need a rule of their own."""

from minidb.kernel.parser.grammar.expressions import keyword_call
from minidb.kernel.parser.rules import Rule

GREATEST_OR_LEAST = Rule(("special_call: @(GREATEST | LEAST) '(' expression,... ')'",), keyword_call.build)
