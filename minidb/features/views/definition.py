"""A view's query, restated so that it means today what it meant when the view was made.

Its tables may since have been renamed or moved, and their columns renamed, added or dropped. Rather than chase each use
of a column through USING, ORDER BY and subqueries, an alias gives the columns their old names back:

    SELECT * FROM t WHERE a > 0    becomes    SELECT u.a, u.b FROM u AS u (a, b) WHERE a > 0

after `t` became `u`, `b` was renamed, and a third column was added. A new column is kept out of sight by spelling out
each star and NATURAL join, and by giving it another name if the query might find it under its own.
"""

from collections.abc import Iterable
from itertools import count

from attrs import Factory, evolve, frozen

from minidb.features.deparser.definitions import needed_schema
from minidb.features.deparser.printer import query_text
from minidb.features.deparser.restating import restate_clause, restate_join
from minidb.features.deparser.stored import up_to_date
from minidb.features.deparser.trees import map_nodes
from minidb.features.views.binder import ViewScope
from minidb.features.views.view import View
from minidb.kernel.binder.scope import Named, Source
from minidb.kernel.binder.select import column_name
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Relation
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.planner.logical import Variable


def view_definition(view: View, names: Namespace) -> str:
    """Return the text of the query. The view may have given its columns other names."""
    names = evolve(names, role=None)  # printing a query takes no privileges
    witness = _Witness(names, relations=dict(view.relations))
    bind_statement(view.query, witness)
    query = map_nodes(view.query, Restater(view, witness).restate)
    return query_text(up_to_date(query, names), "\n  ")


@frozen(slots=False)
class _Witness(ViewScope):
    """A scope that notes what each name meant to the binder, by its place in the text."""

    tables: dict[Span, Relation] = Factory(dict)
    """The name of a WITH query is not among them."""
    local_names: set[str] = Factory(set)
    """The names of the WITH queries that could hide one of those tables."""
    qualifiers: dict[Span, Source] = Factory(dict)
    spelled: dict[Span, dict[str, None]] = Factory(dict)
    """The names of the columns sought at each place, in order. At a NATURAL join, they are those that it matches."""
    stars: dict[Span, list[tuple[Source | None, str]]] = Factory(dict)
    """Those whose every column can be reached by a name."""

    def relation(self, name: ast.TableName) -> Relation:
        self.local_names.update(self.local_tables)
        return self.tables.setdefault(name.span, super().relation(name))

    def column(self, node: ast.ColumnName) -> Variable:
        self._note_qualifier(node)
        self.spelled.setdefault(node.span, {})[node.name] = None
        return super().column(node)

    def star(self, node: ast.Star) -> list[Named]:
        self._note_qualifier(node)
        columns = super().star(node)
        sources = [self.qualifiers[node.span]] if node.table else self.sources
        owners = [next((item for item in sources if _is_alone(column, item.columns)), None) for column in columns]
        pairs = list(zip(owners, columns, strict=True))
        if pairs and all(owner or _is_alone(column, self.columns) for owner, column in pairs):
            self.stars[node.span] = [(owner, column.name) for owner, column in pairs]
        return columns

    def _note_qualifier(self, node: ast.ColumnName | ast.Star) -> None:
        if node.table:
            self.qualifiers[node.span] = self.source_named(node.table, node.schema, node)


class Restater:
    def __init__(self, view: View, witness: _Witness) -> None:
        self.names, self.witness = witness.names, witness
        nodes = _nodes(view.query)
        self.taken = {node.name for node in nodes if isinstance(node, ast.ColumnName)}
        self.taken |= {name for names in witness.spelled.values() for name in names}
        self.taken |= {node.text for node in nodes if isinstance(node, ast.Name)}
        self.taken |= {column.name for relation in view.relations.values() for column in relation.columns}
        tables = [node.table for node in nodes if isinstance(node, ast.FromTable)]
        self.local_names = witness.local_names | {table.name for table in tables if table.span not in witness.tables}
        bare = [node for node in nodes if isinstance(node, ast.FromTable) and not node.alias]
        self.unaliased = {node.span: old for node in bare if (old := witness.tables.get(node.table.span))}
        self.labels = self._labels(nodes)
        self.old_columns: dict[Span, list[str]] = {}
        """Of each table that has more by now."""
        listed = {node.expression.span for node in nodes if isinstance(node, ast.Target)}
        whole_rows = [node for node in nodes if isinstance(node, ast.Star) and node.span not in listed]
        bare_names = [node for node in nodes if isinstance(node, ast.ColumnName) and not node.table]
        self.has_whole_rows = any(node.span in witness.qualifiers for node in (*whole_rows, *bare_names))

    def restate(self, node: ast.Node) -> ast.Node:
        match node:
            case ast.ColumnName(table=None) if node.span in self.witness.qualifiers:  # a whole row
                return evolve(node, name=self._label(self.witness.qualifiers[node.span]))
            case ast.ColumnName() | ast.Star() if node.span in self.witness.qualifiers:
                return evolve(node, table=self._label(self.witness.qualifiers[node.span]), schema=None)
            case ast.FromTable() if node.table.span in self.witness.tables:
                return self._table(node, self.witness.tables[node.table.span])
            case ast.FromFunction(call, alias=None) if name := self._lost_name(call):
                return evolve(node, alias=_alias(name, []))
            case ast.Target(expression, alias=None) if name := self._lost_name(expression):
                return evolve(node, alias=name)
            case ast.Join():  # an alias may rename its columns by position
                join = restate_join(node, self)
                return self._narrowed(join) if join.alias else join
            case ast.Select():
                targets = tuple(new for target in node.targets for new in self._spelled_out(target))
                has_star = any(isinstance(target.expression, ast.Star) for target in targets)
                if node.source and (has_star or self.has_whole_rows):
                    node = evolve(node, source=self._narrowed(node.source))
                return evolve(node, targets=targets)
            case ast.Query(ast.Select() as select):
                body = evolve(select, clauses=self._restate_clauses(select.clauses, node))
                return evolve(node, body=body, clauses=self._restate_clauses(node.clauses, node))
        return node

    def _lost_name(self, node: ast.Expression) -> str | None:
        """If a column was named after a function or a type that has been renamed since, return the old name."""
        try:
            old, new = (column_name(each, self.witness) for each in (node, up_to_date(node, self.names)))
        except KeyError:  # it is named after a subquery's column, which keeps its own name
            return None
        return None if old == new else old

    def _labels(self, nodes: list[ast.Node]) -> dict[tuple[str | None, str], str]:
        """What to call each table that has no alias, by its old schema and name: its name, if nothing can hide that."""
        rivals = self.local_names | {node.name for node in nodes if isinstance(node, ast.Alias)}
        rivals |= {node.call.name for node in nodes if isinstance(node, ast.FromFunction)}
        uses_schemas = any(isinstance(node, ast.ColumnName | ast.Star) and node.schema for node in nodes)
        labels: dict[tuple[str | None, str], str] = {}
        for old in self.unaliased.values():
            if (old.schema, old.name) not in labels:
                name = self.names.by_oid(old.oid).name
                harmless = {name} if name == old.name and not uses_schemas else set()
                labels[old.schema, old.name] = _unlike(name, rivals - harmless | set(labels.values()))
        return labels

    def _label(self, source: Source) -> str:
        return self.labels.get((source.schema, source.name), source.name)

    def new_labels(self, source: ast.FromItem | None) -> dict[str, str]:
        """What each table of a FROM is now called, by its old name. Tables that had an alias are left out."""
        if isinstance(source, ast.Join):
            return self.new_labels(source.right) | self.new_labels(source.left)
        if source is None or source.span not in self.unaliased:
            return {}
        old = self.unaliased[source.span]
        return {old.name: self.labels[old.schema, old.name]}

    def matched_columns(self, join: ast.Join) -> Iterable[str]:
        return self.witness.spelled.get(join.span, ())

    def _restate_clauses(self, clauses: tuple[ast.Clause, ...], query: ast.Query) -> tuple[ast.Clause, ...]:
        return tuple(restate_clause(clause, query, self) for clause in clauses)

    def _spelled_out(self, target: ast.Target) -> list[ast.Target]:
        if not (isinstance(star := target.expression, ast.Star) and star.span in self.witness.stars):
            return [target]
        return [_target(name, owner and self._label(owner)) for owner, name in self.witness.stars[star.span]]

    def _table(self, node: ast.FromTable, old: Relation) -> ast.FromTable:
        new = self.names.by_oid(old.oid)
        assert isinstance(new, Relation)
        label = node.alias.name if node.alias else self.labels[old.schema, old.name]
        known = {column.number: column.name for column in old.columns}
        known |= zip(list(known), (name.text for name in node.alias.columns) if node.alias else (), strict=False)
        wanted = [known.get(column.number) or _unlike(column.name, self.taken) for column in new.columns]
        if any(column.number not in known for column in new.columns):
            self.old_columns[node.span] = wanted[: sum(column.number in known for column in new.columns)]
        while wanted and wanted[-1] == new.columns[len(wanted) - 1].name:
            wanted.pop()
        schema = new.schema if new.name in self.local_names else needed_schema(new, self.names)
        alias = _alias(label, wanted) if node.alias or wanted or label != new.name else None
        return evolve(node, table=evolve(node.table, name=new.name, schema=schema), alias=alias)

    def _narrowed(self, node: ast.FromItem) -> ast.FromItem:
        """Where names cannot keep new columns out, a subquery does. It would stop writes, so it comes last."""
        if isinstance(node, ast.Join):
            return evolve(node, left=self._narrowed(node.left), right=self._narrowed(node.right))
        if not (isinstance(node, ast.FromTable) and node.span in self.old_columns):
            return node
        names, columns = self.old_columns[node.span], self.names.relation(node.table.name, node.table.schema).columns
        label = node.alias.name if node.alias else node.table.name
        targets = tuple(_target(column.name, label) for column in columns[: len(names)])
        select = ast.Select(targets, evolve(node, alias=_alias(label, [])), span=NOWHERE)
        return ast.FromQuery(ast.Query(select, span=NOWHERE), _alias(label, names), span=node.span)


def _is_alone(column: Named, columns: Iterable[Named]) -> bool:
    return [other for other in columns if other.name == column.name] == [column]


def _unlike(name: str, taken: set[str]) -> str:
    """The name, or one like it that is not taken and still fits in 63 bytes.

    >>> _unlike("a", {"a", "a_1"})
    'a_2'
    """
    stem = name.encode()[:55].decode(errors="ignore")
    candidates = (f"{stem}_{number}" if number else name for number in count())
    return next(candidate for candidate in candidates if candidate not in taken)


def _nodes(*trees: ast.Node) -> list[ast.Node]:
    return sorted((node for tree in trees for node, _ in nodes_in(tree)), key=lambda node: node.span)


def _target(name: str, table: str | None) -> ast.Target:
    return ast.Target(ast.ColumnName(name, table, span=NOWHERE), span=NOWHERE)


def _alias(name: str, columns: Iterable[str]) -> ast.Alias:
    return ast.Alias(name, _names(columns), span=NOWHERE)


def _names(texts: Iterable[str]) -> tuple[ast.Name, ...]:
    return tuple(ast.Name(text, span=NOWHERE) for text in texts)
