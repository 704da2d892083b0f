"""Making, changing, dropping and printing triggers. Each statement locks the table, which keeps writers out."""

from collections.abc import Iterator

from attrs import evolve

from minidb.features.alter.columns import BEFORE_COLUMN_CHANGE, ColumnChange
from minidb.features.alter.ddl import altered_table, apply_change
from minidb.features.comments import object_text
from minidb.features.deparser.definitions import name_of
from minidb.features.deparser.printer import join_words, node_text, quote_literal, quote_path
from minidb.features.deparser.steps import Phase, Step, Target, define, full_name
from minidb.features.deparser.stored import store, up_to_date
from minidb.features.dependencies.drop import OBJECT_FINDERS
from minidb.features.routines.binder import is_visible
from minidb.features.routines.grammar import RoutineName
from minidb.features.routines.routine import Routine, find_routine, routine_with_oid
from minidb.features.routines.values import TRIGGER
from minidb.features.triggers import grammar
from minidb.features.triggers.trigger import VERBS, Trigger, renamed_columns, triggers_of, with_column_names
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.scope import Scope, Source, table_columns
from minidb.kernel.binder.writes import named_columns
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import NO_SCHEMA, Address
from minidb.kernel.catalog.table import Relation, Table
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast


@edit_catalog.register
def create_trigger(statement: grammar.CreateTrigger, editor: Editor) -> Result:
    relation, events = _relation(statement.table, editor), dict(statement.events)
    if len(events) < len(statement.events):
        raise SqlError(SqlState.SYNTAX_ERROR, "duplicate trigger events specified")
    listed = events.get("UPDATE")
    columns = named_columns(relation, listed, twice=SqlState.DUPLICATE_COLUMN) if listed else []
    trigger = Trigger(
        editor.new_oid(),
        NO_SCHEMA,
        statement.name.text,
        relation.oid,
        statement.timing.upper(),
        tuple(verb for verb in VERBS if verb in events),
        (statement.level or "statement").upper(),
        _function(statement.function, editor).oid,
        tuple(argument.text for argument in statement.arguments),
        tuple(column.number for column in columns),
        needs=frozenset(Address(relation.oid, "column", column.number) for column in columns),
    )
    _check_form(trigger, relation, bool(statement.condition))
    if statement.condition:
        trigger = _with_condition(trigger, statement.condition, relation, editor)

    old = _named(statement.name, relation, editor, must_be_free=not statement.or_replace)
    editor.put(evolve(trigger, oid=old.oid) if old else trigger)
    return Result("CREATE TRIGGER")


def _relation(name: ast.TableName, editor: Editor) -> Relation:
    relation = editor.names.by_oid(editor.expect(name, "table", "view").oid)
    assert isinstance(relation, Relation)
    return relation


def _named(name: ast.Name, relation: Relation, editor: Editor, must_be_free: bool = False) -> Trigger | None:
    found = next((each for each in triggers_of(relation, editor.names) if each.name == name.text), None)
    if found and must_be_free:
        message = f'trigger "{name.text}" for relation "{relation.name}" already exists'
        raise SqlError(SqlState.DUPLICATE_OBJECT, message, name.span)
    return found


def _existing(name: ast.Name, relation: Relation, editor: Editor) -> Trigger:
    if found := _named(name, relation, editor):
        return found
    message = f'trigger "{name.text}" for table "{relation.name}" does not exist'
    raise SqlError(SqlState.UNDEFINED_OBJECT, message, name.span)


def _function(name: ast.TableName, editor: Editor) -> Routine:
    if name.name in ("tsvector_update_trigger", "tsvector_update_trigger_column", "suppress_redundant_updates_trigger"):
        raise unsupported(f"the function {name.name}", name.span)
    function = find_routine(RoutineName(name, (), span=name.span), "routine", editor.names)
    if function.returns != TRIGGER:
        raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, f"function {name.name} must return type trigger", name.span)
    Guard.installed.require(function, editor.names, "EXECUTE")
    return function


def _check_form(trigger: Trigger, relation: Relation, has_condition: bool) -> None:
    is_instead, is_row, truncates = trigger.timing == "INSTEAD OF", trigger.level == "ROW", "TRUNCATE" in trigger.verbs
    if isinstance(relation, Table) and is_instead:
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, "tables cannot have INSTEAD OF triggers")
    if not isinstance(relation, Table) and (truncates or (is_row and not is_instead)):
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, "views cannot have triggers of this kind")
    if truncates and is_row:
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, "TRUNCATE FOR EACH ROW triggers are not supported")
    if is_instead and (has_condition or trigger.columns or not is_row):
        message = "INSTEAD OF triggers must be FOR EACH ROW, and cannot have WHEN or a list of columns"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message)


def _with_condition(trigger: Trigger, condition: ast.Expression, relation: Relation, editor: Editor) -> Trigger:
    scope = Scope(editor.names).with_sources(*(Source(row, table_columns(relation)) for row in ("old", "new")))
    tree, _, needs = store(condition, ExpressionBinder(scope, "trigger WHEN conditions").condition, editor)

    used = {_row_and_column(node) for node, _ in ast.nodes_in(tree) if isinstance(node, ast.ColumnName | ast.Star)}
    for row, verb in ("old", "INSERT"), ("new", "DELETE"):
        if row in dict(used) and (verb in trigger.verbs or trigger.level == "STATEMENT"):
            message = f"this trigger's WHEN condition cannot reference {row.upper()} values"
            raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, message, condition.span)
    for column in relation.columns:  # a generated one is computed only after the BEFORE triggers have run
        if column.generated and trigger.timing == "BEFORE" and used & {("new", column.name), ("new", None)}:
            message = "BEFORE trigger's WHEN condition cannot reference NEW generated columns"
            raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, message, condition.span)

    read = [relation.position_of(name) for _, name in used if name]
    numbered = renamed_columns(tree, {column.name: str(column.number) for column in relation.columns})
    return evolve(trigger, condition=numbered, needs=trigger.needs.union(needs, map(relation.column_address, read)))


def _row_and_column(node: ast.ColumnName | ast.Star) -> tuple[str | None, str | None]:
    """Both `new` and `new.*` stand for a whole row, and have None as their column."""
    if isinstance(node, ast.Star):
        return node.table, None
    return (node.table, node.name) if node.table else (node.name, None)


@edit_catalog.register
def rename_trigger(statement: grammar.RenameTrigger, editor: Editor) -> Result:
    relation = _relation(statement.trigger.table, editor)
    trigger = _existing(statement.trigger.name, relation, editor)
    _named(statement.change.new, relation, editor, must_be_free=True)
    editor.put(evolve(trigger, name=statement.change.new.text))
    return Result("ALTER TRIGGER")


OBJECT_FINDERS["trigger"] = lambda name, kind, editor: _existing(name.name, _relation(name.table, editor), editor)


@apply_change.register
def switch_triggers(change: grammar.SwitchTriggers, address: Address, editor: Editor) -> None:
    table = altered_table(address, change, editor)
    for trigger in [_existing(change.name, table, editor)] if change.name else triggers_of(table, editor.names):
        editor.put(evolve(trigger, is_enabled=change.verb.value == "enable"))


def _refuse_new_types(table: Table, change: ColumnChange, editor: Editor) -> Table:
    for trigger in triggers_of(table, editor.names):
        if not trigger.needs.isdisjoint(map(table.column_address, change.retyped)):
            message = f'cannot alter type of a column used in the definition of trigger "{trigger.name}"'
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message)
    return table


BEFORE_COLUMN_CHANGE.append(_refuse_new_types)


# Printing


def trigger_definition(trigger: Trigger, names: Namespace, pretty: bool = False) -> str:
    """Return the text of pg_get_triggerdef. If it is to be `pretty`, the table's schema may be left out."""
    relation, function = names.by_oid(trigger.table), routine_with_oid(trigger.function, names)
    assert isinstance(relation, Relation)
    by_number = {column.number: quote_path(column.name) for column in relation.columns}
    update = join_words("UPDATE", "OF" * bool(trigger.columns), ", ".join(map(by_number.__getitem__, trigger.columns)))
    condition = trigger.condition and up_to_date(with_column_names(trigger.condition, relation), names)
    function_name = quote_path(function.name) if is_visible(function, names) else full_name(function)
    return join_words(
        f"CREATE TRIGGER {quote_path(trigger.name)} {trigger.timing}",
        " OR ".join(trigger.verbs).replace("UPDATE", update),
        f"ON {name_of(relation, names) if pretty else full_name(relation)} FOR EACH {trigger.level}",
        f"WHEN ({node_text(condition)})" if condition else None,
        f"EXECUTE FUNCTION {function_name}({', '.join(map(quote_literal, trigger.arguments))})",
    )


@object_text.register
def _object_text(trigger: Trigger, names: Namespace) -> str:
    return f"TRIGGER {quote_path(trigger.name)} ON {full_name(names.by_oid(trigger.table))}"


@define.register
def _define(trigger: Trigger, target: Target) -> Iterator[Step]:
    """Triggers come after the rows, so loading a dump does not fire them."""
    yield Step(Phase.TRIGGERS, trigger_definition(trigger, target.names), trigger.address, [Address(trigger.table)])
    if not trigger.is_enabled:
        table = full_name(target.names.by_oid(trigger.table))
        yield Step(Phase.TRIGGERS, f"ALTER TABLE {table} DISABLE TRIGGER {quote_path(trigger.name)}")
