"""Collations: where text is compared by collation keys, and where its stored bytes will do (idea 2).

Operators and functions know nothing of collations. They compare text as bytes. Where a collation would give another
answer, the planner wraps the text in a `CollationKey`, whose bytes compare in the right way:

    collation            a < b              a = b
    C                    a < b              a = b
    en_US                key(a) < key(b)    a = b
    one ignoring case    key(a) < key(b)    key(a) = key(b)

Making a key is slow. The idea is to ask whether keys are needed once, while planning, and not for each comparison.

`derive` finds the collation of an expression, by SQL's rules. A `Collator` then adds the keys.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import singledispatch
from typing import NamedTuple

from attrs import evolve

from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.calls import AggregateCall, Direction
from minidb.kernel.expressions.conditional import InConstants
from minidb.kernel.expressions.nodes import Collate, CollationKey, Expression, FunctionCall
from minidb.kernel.planner import logical
from minidb.kernel.settings import Settings
from minidb.kernel.types.ascii_weights import ascii_weights
from minidb.kernel.types.base import Category
from minidb.kernel.types.collated import CollatedText
from minidb.kernel.types.collation import DEFAULT, OTHER_COLLATORS, Collation
from minidb.kernel.types.encodings import UTF8

Expressions = tuple[Expression, ...]

COLLATED_CALLS: dict[str, Callable[["Collator", FunctionCall], FunctionCall]] = {}
"""Extension point: for a function's name, a step that checks or rewrites its calls once their collation is known."""


class Derived(NamedTuple):
    """The collation of an expression, and whether it comes from a COLLATE clause."""

    collation: Collation | None
    """This is None if the collations of two columns conflict."""
    is_explicit: bool = False


def derive(expressions: Iterable[Expression]) -> Derived:
    """Find the collation under which some expressions are compared or combined.

    A COLLATE clause beats a column's collation. That beats the default of a database, and anything beats a literal.
    """
    found = [collation_of(item) for item in expressions if item.type.category is Category.STRING]
    if len(found) <= 1:
        return found[0] if found else Derived(DEFAULT)

    explicit = list(dict.fromkeys(item.collation for item in found if item.is_explicit and item.collation))
    if len(explicit) > 1:
        message = f'collation mismatch between explicit collations "{explicit[0].name}" and "{explicit[1].name}"'
        raise SqlError(SqlState.COLLATION_MISMATCH, message)
    if explicit:
        return Derived(explicit[0], is_explicit=True)

    implicit = {item.collation for item in found} - {DEFAULT} or {DEFAULT}
    strongest = {collation for collation in implicit if not (collation and collation.is_default)} or implicit
    winner, *rivals = strongest
    if winner and len({collation.encoding for collation in implicit if collation}) > 1:
        winner = evolve(winner, encoding=UTF8)  # only this encoding can hold the characters of them all
    return Derived(None if rivals else winner)


@singledispatch
def collation_of(expression: Expression) -> Derived:
    """Extension point: find the collation of one string. For most kinds of node, it comes from the arguments."""
    match expression:
        case Collate():
            return Derived(expression.collation, is_explicit=True)
        case logical.Variable():
            return Derived(expression.collation)
        case logical.Subquery():
            return collation_of(expression.plan.outputs[-1])
        case AggregateCall():
            return derive(expression.inputs)
    # The answer is cached on the node. Otherwise each link of `a || b || c` would search the whole chain below it.
    cached = vars(expression)
    if "derived" not in cached:
        cached["derived"] = tuple(derive(expression.arguments))  # a plain tuple, since workers do not import this file
    return Derived(*cached["derived"])


def required_collation(expressions: Iterable[Expression]) -> Collation:
    """Like `derive`, but a conflict is an error."""
    if collation := derive(expressions).collation:
        return collation
    raise SqlError(
        SqlState.INDETERMINATE_COLLATION,
        "could not determine which collation to use for string comparison",
        hint="Use the COLLATE clause to set the collation explicitly.",
    )


def check_collation(column: logical.Variable, span: Span) -> None:
    """Rows can be sorted or merged only by a column that has a collation."""
    if column.collation is None:
        message = "collation mismatch between implicit collations"
        raise SqlError(SqlState.COLLATION_MISMATCH, message, span, hint="Choose one with a COLLATE clause.")


class Collator(NamedTuple):
    """A collator adds collation keys to the expressions of one statement."""

    default: Collation
    """The collation of the database."""
    settings: Settings

    @classmethod
    def of(cls, context: Context) -> "Collator":
        assert context.names is not None
        return cls(context.names.catalog.collation, context.settings)

    def collation(self, texts: Sequence[Expression]) -> Collation:
        """Return the collation that orders these texts."""
        collation = required_collation(texts)
        return self.default if collation == DEFAULT else collation

    def equality(self, texts: Sequence[Expression]) -> Collation:
        """Return the collation of `=`. A conflict does no harm if each side would give the same answer."""
        if derive(texts).collation is None:
            each = [self.collation([text]) for text in texts]
            if len({collation.equality for collation in each}) == 1:
                return each[0]
        return self.collation(texts)

    def is_exact(self, value: Expression) -> bool:
        """Whether the value's collation holds two strings equal only if they are identical."""
        return not _is_text(value) or self.equality([value]).is_deterministic

    def order_type(self, texts: Sequence[Expression]) -> CollatedText | None:
        """Return the type of the keys by which these values are ordered, or None if they need no keys."""
        if not _is_text(texts[0]):
            _check_array(texts[0], is_by_bytes=self.default.is_c)
            return None
        collation = self.collation(texts)
        if self.settings.enable_c_locale_shortcut:  # noqa: SIM102
            # In the c-locale lab, students write the rest of this block.
            if collation.is_c:
                return None
        return CollatedText.of(texts[0].type, collation, self.settings.enable_ascii_weights)

    def equality_type(self, texts: Sequence[Expression]) -> CollatedText | None:
        """Return the type of the keys by which these values are tested for equality, or None if they need no keys."""
        if not _is_text(texts[0]):
            _check_array(texts[0], is_by_bytes=self.default.is_deterministic)
            return None
        if (collation := self.equality(texts)).is_deterministic:
            return None
        return CollatedText.of(texts[0].type, collation, self.settings.enable_ascii_weights)

    def for_order(self, *texts: Expression) -> Expressions:
        """Return the expressions to compare when these values are to be put in order."""
        return _as_keys(texts, self.order_type(texts))

    def for_equality(self, *texts: Expression) -> Expressions:
        """Return the expressions to compare when these values are to be tested for equality."""
        return _as_keys(texts, self.equality_type(texts))

    def for_grouping(self, values: Iterable[Expression]) -> Expressions:
        """Like `for_equality`, but each value is compared only with the same value in other rows."""
        return tuple(self.for_equality(value)[0] for value in values)

    def apply(self, expression: Expression) -> Expression:
        """Return the same expression, with keys added so that each comparison in it follows its collation."""
        expression = expression.map_arguments(self.apply)
        match expression:
            case FunctionCall():
                return self._call(expression)
            case InConstants():
                return _with_arguments(expression, self.for_equality(*expression.arguments))
            case AggregateCall(inputs=inputs):
                if expression.function.compares:  # as min and max do
                    inputs = self.for_order(*inputs)
                elif expression.distinct:
                    inputs = self.for_grouping(inputs)
                in_clauses = [self.for_order(key)[0] for key in expression.arguments[len(inputs) :]]  # as in ORDER BY
                return evolve(expression, arguments=(*inputs, *in_clauses))
        return expression

    def _call(self, call: FunctionCall) -> Expression:
        name, arguments = call.function.name, call.arguments
        if name in ("<", "<=", ">", ">="):
            return _with_arguments(call, self.for_order(*arguments))
        if name in ("=", "<>", "{} IS DISTINCT FROM {}"):
            return _with_arguments(call, self.for_equality(*arguments))
        if name in COLLATED_CALLS:
            call = COLLATED_CALLS[name](self, call)
        if "collation" in call.function.extras and call.collation == DEFAULT:
            return evolve(call, collation=self.default)
        return call

    def describe_order(self, orderings: Sequence[logical.Ordering]) -> tuple[str, ...]:
        """Return the lines of EXPLAIN that name the keys of a sort, and say how its text is compared."""
        keys = ", ".join(f"{key}{Direction(*direction)}" for key, *direction in orderings)
        collations = dict.fromkeys(self.collation([key]) for key, *_ in orderings if _is_text(key))
        return f"Sort Key: {keys}", *(f"Collation: {item.name} ({self._how_compared(item)})" for item in collations)

    def _how_compared(self, collation: Collation) -> str:
        if collation.is_c and self.settings.enable_c_locale_shortcut:
            return "shortcut, the stored bytes are compared"
        other = OTHER_COLLATORS.get(collation.locale or "")
        source = other.description if other else f"ICU {collation.locale}"
        if self.settings.enable_ascii_weights and ascii_weights(collation):
            return f"{source}, or a table if nearly all is ASCII"
        if collation.own_key:
            return "a key is built for each value, by an extension"
        return f"a key is built for each value, {'no shortcut' if collation.is_c else source}"


def _as_keys(texts: Expressions, key_type: CollatedText | None) -> Expressions:
    return tuple(CollationKey(key_type, arguments=(text,)) for text in texts) if key_type else texts


def _is_text(expression: Expression) -> bool:
    """Text that is already wrapped does not count. A column's default comes into a plan in that form."""
    return expression.type.category is Category.STRING and not isinstance(expression, CollationKey)


def _check_array(value: Expression, is_by_bytes: bool) -> None:
    """The text in an array has the database's collation, but arrays compare only bytes."""
    if not is_by_bytes and (element := value.type.element) and element.short_name in ("text", "varchar", "bpchar"):
        raise unsupported("comparing arrays of text under this database's collation", value.span)


def _with_arguments(expression: Expression, arguments: Expressions) -> Expression:
    return expression if arguments[0] is expression.arguments[0] else evolve(expression, arguments=arguments)
