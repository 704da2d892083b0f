"""CREATE AGGREGATE: an aggregate that is made of ordinary functions.

    CREATE AGGREGATE product(int) (SFUNC = times, STYPE = int, INITCOND = '1')

Each group has a *state*, which starts as INITCOND. SFUNC gets the state and a value, and returns the next state. So the
product of 2, 3 and 4 is `times(times(times(1, 2), 3), 4)`. A FINALFUNC turns the last state into the result.

The executor's own aggregates must be able to merge two states, which these cannot. So a call is bound as one of
`array_agg`, whose array goes to the loop in this file. That also gives it DISTINCT, ORDER BY, FILTER and OVER.
"""

from collections.abc import Iterator
from functools import partial

from attrs import field, frozen

from minidb.features.deparser.printer import quote_literal, quote_path, type_text
from minidb.features.deparser.steps import Step, Target, define
from minidb.features.deparser.stored import store, up_to_date
from minidb.features.routines.calling import LANGUAGES, Language, Program
from minidb.features.routines.calls import RoutineCall
from minidb.features.routines.ddl import bind_parameters, invalid, save
from minidb.features.routines.definitions import routine_step, signature_text
from minidb.features.routines.fragments import Fragment, Variable, VariableNames
from minidb.features.routines.frames import Frame
from minidb.features.routines.grammar import CreateAggregate
from minidb.features.routines.nested import Call
from minidb.features.routines.routine import Routine, current_type, parameter_type, routine_with_oid, type_addresses
from minidb.features.routines.values import convert
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Named, Scope, Source
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.expressions.nodes import Expression, FunctionCall
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import Located
from minidb.kernel.planner import logical
from minidb.kernel.types.base import SqlType, TypedValue
from minidb.kernel.types.text import TEXT


@frozen(eq=False, slots=False)
class UserAggregate(Routine):
    kind = "aggregate"

    state_type: SqlType = field(kw_only=True)
    initial: str | None = field(kw_only=True)
    calls: dict[str, ast.Call] = field(kw_only=True)
    """The call `SFUNC(state, value)` under "sfunc", and perhaps `FINALFUNC(state)` under "finalfunc"."""

    def function_name(self, option: str, names: Namespace) -> str | None:
        return quote_path(*up_to_date(self.calls[option], names).name.split(".")) if option in self.calls else None


@edit_catalog.register
def create_aggregate(statement: CreateAggregate, editor: Editor) -> Result:
    parameters, needs = bind_parameters(statement.parameters, editor)
    if [each.mode for each in parameters] != ["in"] or parameters[0].default:
        raise unsupported("an aggregate that does not have exactly one plain argument", statement.name.span)
    options = {name.text: value for name, value in statement.options}
    if other := options.keys() - {"sfunc", "stype", "initcond", "finalfunc"}:
        raise unsupported(f"{other.pop().upper()} for an aggregate", statement.name.span)
    named = {option: value for option, value in options.items() if isinstance(value, ast.TypeName)}
    if named.keys() != options.keys() - {"initcond"} or not {"sfunc", "stype"} <= named.keys():
        raise invalid("an aggregate needs the names of its SFUNC and STYPE")

    state_type, initial = parameter_type(named.pop("stype"), editor.names), options.get("initcond")
    bind = partial(_bind, types=(state_type, parameters[0].type), names=editor.names)
    calls, results = {}, {}
    for option, name in named.items():
        arguments = tuple(ast.ColumnName(each, span=name.span) for each in _ARGUMENTS[option])
        call = ast.Call(".".join(filter(None, [name.schema, name.name])), arguments, span=name.span)
        calls[option], results[option], needed = store(call, bind, editor)
        needs |= needed
    if results["sfunc"].type.oid != state_type.oid:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"return type of the transition function is not {state_type}")
    if initial is None and _is_strict(results["sfunc"], editor.names) and state_type != parameters[0].type:
        raise invalid("must not omit initial value when transition function is strict and its types differ")
    text = initial.value if isinstance(initial, Located) else None
    convert(TypedValue(TEXT, text), state_type, editor.context)  # for its errors

    aggregate = UserAggregate(
        editor.new_oid(),
        editor.schema_for(statement.name),
        statement.name.name,
        parameters,
        results.get("finalfunc", results["sfunc"]).type,
        "internal",
        options={"volatility": "immutable"},
        needs=needs | type_addresses(state_type),
        state_type=state_type,
        initial=text,
        calls=calls,
    )
    save(aggregate, bool(statement.or_replace), editor)
    return Result("CREATE AGGREGATE")


_ARGUMENTS = {"sfunc": ("state", "value"), "finalfunc": ("state",)}


def _bind(call: ast.Call, types: tuple[SqlType, SqlType], names: Namespace) -> Expression:
    columns = [Named(name, logical.Variable(own, name)) for name, own in zip(("state", "value"), types, strict=True)]
    return ExpressionBinder(Scope(names).with_sources(Source("", columns)), "an aggregate's functions").bind(call)


def _is_strict(call: Expression, names: Namespace) -> bool:
    if isinstance(call, RoutineCall):
        return routine_with_oid(call.oid, names).is_strict
    return isinstance(call, FunctionCall) and call.function.strict


def _compile(aggregate: Routine, names: Namespace) -> Program:
    assert isinstance(aggregate, UserAggregate)
    state_type, value_type = current_type(aggregate.state_type, names), aggregate.inputs[0].type
    is_strict = _is_strict(_bind(aggregate.calls["sfunc"], (state_type, value_type), names), names)
    variables: VariableNames = {
        ("state",): Variable(0, "state", state_type),
        ("value",): Variable(1, "value", value_type),
    }
    steps = {option: Fragment.of_expression(call, variables) for option, call in aggregate.calls.items()}

    def fold(call: Call) -> Frame:
        """A STRICT function is never given NULL. If there is no INITCOND, the first value becomes the state."""
        frame = Frame(call)
        values = [value for value in call.arguments[0].value or () if value is not None or not is_strict]
        state = convert(TypedValue(TEXT, aggregate.initial), state_type, call.context)
        if is_strict and state.value is None and values:
            state = TypedValue(state_type, values.pop(0))
        for value in values:
            check_interrupts()
            frame.values = [state, TypedValue(value_type, value)]
            state = frame.evaluate(steps["sfunc"])
        frame.values = [state]
        frame.add_result(frame.evaluate(steps["finalfunc"]) if "finalfunc" in steps else state)
        return frame

    return Program(fold)


LANGUAGES["internal"] = Language(12, _compile)


@define.register
def _define(aggregate: UserAggregate, target: Target) -> Iterator[Step]:
    options = {option: aggregate.function_name(option, target.names) for option in aggregate.calls}
    options["stype"] = type_text(aggregate.state_type, target.names)
    options["initcond"] = None if aggregate.initial is None else quote_literal(aggregate.initial)
    listed = ", ".join(f"{option.upper()} = {text}" for option, text in options.items() if text)
    yield routine_step(aggregate, f"CREATE AGGREGATE {signature_text(aggregate, target.names)} ({listed})", target)
