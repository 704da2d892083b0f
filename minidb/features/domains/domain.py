"""A domain as an object of the catalog, and the statements that make and change one."""

from collections.abc import Iterator
from itertools import count
from types import NoneType
from typing import Any

from attrs import evolve, frozen

from minidb.features.alter.grammar import AddConstraint, Alteration, DropMember, RenameMember, SetNotNull
from minidb.features.alter.rewrite import stored_collator
from minidb.features.checks import Check, CheckClause
from minidb.features.defaults import DefaultClause, SetDefault, default_definition, with_default, without_default
from minidb.features.deparser.printer import node_text, quote_path, type_text
from minidb.features.deparser.steps import Phase, Step, Target, define, full_name
from minidb.features.deparser.stored import store, up_to_date
from minidb.features.dependencies.drop import PART_DROPPERS
from minidb.features.dependencies.graph import Dependency, dependencies_of
from minidb.features.domains.checking import DomainCheck, DomainNotNull, InDomain
from minidb.features.domains.grammar import CreateDomain
from minidb.features.user_types.objects import UserType, check_name_is_free
from minidb.features.user_types.redefining import redefine
from minidb.kernel.binder.coercion import call
from minidb.kernel.binder.expressions import ExpressionBinder, bind_type
from minidb.kernel.binder.scope import Named, Scope, Source
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import RowConstraint, TableColumn
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Variable, by_position
from minidb.kernel.types.base import SqlType

CONSTRAINT = "domain constraint"
"""The `part` in the address of a check. A check can be dropped alone, with a function that it calls."""


@frozen(eq=False)
class Domain(UserType):
    kind = "domain"

    value: TableColumn
    """It has the base type, which may be another domain, and NOT NULL and the default."""
    checks: tuple[Check, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker has no use for the note on a type, and so it gets None in its place."""
        return NoneType, ()

    @property
    def sql_type(self) -> SqlType:
        return evolve(self.value.type, domain=self)

    @property
    def default(self) -> Expression:
        return self.value.fallback

    def refreshed(self, part: object) -> object:
        return self if isinstance(part, Domain) and part.oid == self.oid else part

    # Checking values

    def constraints(self, position: int) -> list[RowConstraint]:
        """Return the constraints on a row that has a value of this domain at a position."""
        base = self.value.type
        value = InputColumn(base.unmodified, position, "VALUE")

        def placed(expression: Expression) -> Expression:
            return value if isinstance(expression, InputColumn) else expression.map_arguments(placed)

        rest: dict[str, Any] = {"oid": self.oid, "own_columns": frozenset(), "needs": frozenset()}
        found: list[RowConstraint] = base.domain.constraints(position) if base.domain else []
        if self.value.not_null:
            found.append(DomainNotNull(self.name, call("NOT {}", call("{} IS NULL", value)), **rest))
        in_order = sorted(self.checks, key=lambda check: check.name)
        return found + [DomainCheck(check.name, placed(check.condition), **rest) for check in in_order]

    def checked(self, value: Expression) -> Expression:
        """Return an expression that checks a value, which has the base type already."""
        return InDomain(self.sql_type, self.name, tuple(self.constraints(0)), arguments=(value,))

    # Changing the domain

    def alter(self, change: Alteration, editor: Editor) -> None:
        match change:
            case SetDefault() | SetNotNull() | AddConstraint():
                is_stricter = change.not_null if isinstance(change, SetNotNull) else isinstance(change, AddConstraint)
                redefine(self.changed(change, editor), editor, validates=is_stricter)
            case DropMember(name=name) | RenameMember("constraint", name) if name.text not in self.check_names:
                message = f'constraint "{name.text}" of domain "{self.name}" does not exist'
                error = SqlError(SqlState.UNDEFINED_OBJECT, message, name.span)
                editor.refuse_missing(error, isinstance(change, DropMember) and change.if_exists)
            case DropMember(name=name):
                redefine(evolve(self, checks=tuple(each for each in self.checks if each.name != name.text)), editor)
            case RenameMember("constraint", old, new):
                free = self._free_name(new)
                checks = [evolve(each, name=free) if each.name == old.text else each for each in self.checks]
                redefine(evolve(self, checks=tuple(checks)), editor)
            case _:
                super().alter(change, editor)

    def changed(self, node: ast.Node, editor: Editor) -> "Domain":
        """Apply a clause of CREATE DOMAIN, or the same as ALTER DOMAIN says it."""
        match node:
            case DefaultClause(value=default) | SetDefault(value=default):
                value = without_default(self.value)
                return evolve(self, value=with_default(value, default, editor) if default else value)
            case ast.NotNull(not_null=not_null) | SetNotNull(not_null=not_null):
                return evolve(self, value=evolve(self.value, not_null=not_null))
            case AddConstraint():
                return self.changed(node.constraint, editor)
            case CheckClause():
                return evolve(self, checks=(*self.checks, self._new_check(node, editor)))
            case ast.Constraint():
                message = "a domain can have only NOT NULL and CHECK constraints"
                raise SqlError(SqlState.SYNTAX_ERROR, message, node.span)
        raise unsupported("this clause for a domain", node.span)

    @property
    def check_names(self) -> list[str]:
        return [check.name for check in self.checks]

    def _free_name(self, name: ast.Name | None) -> str:
        if name and name.text in self.check_names:
            message = f'constraint "{name.text}" for domain "{self.name}" already exists'
            raise SqlError(SqlState.DUPLICATE_OBJECT, message, name.span)
        made_up = (f"{self.name[:50]}_check{number or ''}" for number in count())
        return name.text if name else next(each for each in made_up if each not in self.check_names)

    def _new_check(self, clause: CheckClause, editor: Editor) -> Check:
        value = Variable(self.value.type.unmodified, "VALUE")
        scope = Scope(editor.names).with_sources(Source("", [Named("value", value)]))

        def bind(node: ast.Expression) -> Expression:
            condition = ExpressionBinder(scope, "check constraints").condition(node, "CHECK")
            return by_position(stored_collator(scope).apply(condition), [value])

        source, condition, needs = store(clause.condition, bind, editor)
        name = self._free_name(clause.name)
        return Check(name, condition, source, oid=editor.new_oid(), own_columns=frozenset(), needs=needs)


@edit_catalog.register
def create_domain(statement: CreateDomain, editor: Editor) -> Result:
    base = bind_type(statement.base, editor.names)
    if not base.can_be_stored:
        raise unsupported(f"a domain over the type {base}", statement.base.span)
    value = TableColumn(1, "value", base)
    domain = Domain(editor.new_oid(), editor.schema_for(statement.name), statement.name.name, value)
    check_name_is_free(domain.name, domain.schema, editor)
    for clause in filter(None, statement.clauses):
        first = next(each for each in statement.clauses if type(each) is type(clause))
        if clause != first and not isinstance(clause, CheckClause):
            raise SqlError(SqlState.SYNTAX_ERROR, "conflicting or repeated clauses for a domain", clause.span)
        domain = domain.changed(clause, editor)
    editor.put(domain)
    return Result("CREATE DOMAIN")


# What a domain depends on, and the statements that make it again


@dependencies_of.register
def _dependencies(domain: Domain) -> Iterator[Dependency]:
    if base := domain.value.type.catalog_oid:
        yield Dependency(domain.address, Address(base))
    for default in domain.value.properties:
        yield from (Dependency(domain.address, needed) for needed in default.needs)
    for check in domain.checks:
        yield from (Dependency(Address(domain.oid, CONSTRAINT, check.oid), needed) for needed in check.needs)


def _drop_check(address: Address, editor: Editor) -> None:
    domain = editor.catalog.objects[address.oid]
    assert isinstance(domain, Domain)
    redefine(evolve(domain, checks=tuple(each for each in domain.checks if each.oid != address.number)), editor)


PART_DROPPERS[CONSTRAINT] = _drop_check


@define.register
def define_domain(domain: Domain, target: Target) -> Iterator[Step]:
    """The default and the checks come later than the domain, because they may call functions that take the domain."""
    base, alter = domain.value.type, f"ALTER DOMAIN {full_name(domain)}"
    sql = f"CREATE DOMAIN {full_name(domain)} AS {type_text(base, target.names)}{' NOT NULL' * domain.value.not_null}"
    yield Step(Phase.TYPES, sql, needs=[Address(base.catalog_oid)] if base.catalog_oid else [])
    if default := default_definition(domain.value, target.names):
        yield Step(Phase.OPTIONS, f"{alter} SET DEFAULT {default}")
    for check in domain.checks:
        phase = Phase.RULES if check.condition.volatility is Volatility.IMMUTABLE else Phase.UNSTABLE_RULES
        condition = node_text(up_to_date(check.source, target.names))
        yield Step(phase, f"{alter} ADD CONSTRAINT {quote_path(check.name)} CHECK ({condition})")
