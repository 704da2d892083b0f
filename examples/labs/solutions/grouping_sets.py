"""A keyword, two rules and their nodes, their meaning as lists of sets, a plan node, and an operator."""

from pathlib import Path

from examples.labs.editing import Source


def solve(folder: Path) -> None:
    _parse(folder)
    _bind(folder)
    _plan(folder)


def _parse(folder: Path) -> None:
    Source(folder, "kernel/parser/keywords.py").replace("SHARE", "SETS SHARE")
    missing = Source(folder, "features/unsupported/grammar.py")
    missing.replace_statement("group_item: @CUBE")
    missing.replace_statement("group_item: @GROUPING")
    Source(folder, "kernel/parser/ast/queries.py").after(
        "Rollup",
        """
        @frozen
        class Cube(Node):
            items: tuple[Expression, ...]


        @frozen
        class GroupingSets(Node):
            items: "tuple[Expression | Rollup | Cube | GroupingSets, ...]"
        """,
    )
    grammar = Source(folder, "kernel/parser/grammar/queries.py")
    grammar.replace("isinstance(item, ast.Rollup)", "isinstance(item, ast.Rollup | ast.Cube | ast.GroupingSets)")
    grammar.after(
        "rollup",
        """
        @rule("group_item: CUBE '(' expression,... ')'")
        def cube(span: Span, items: Expressions) -> ast.Cube:
            return ast.Cube(items, span=span)


        @rule("group_item: GROUPING SETS '(' group_item,... ')'")
        def grouping_sets(span: Span, items: tuple[Any, ...]) -> ast.GroupingSets:
            return ast.GroupingSets(items, span=span)
        """,
    )
    printer = Source(folder, "features/deparser/printer.py")
    printer.replace_statement("in node.group_by", "keys = list(map(_group_item, node.group_by))")
    printer.after(
        "_select",
        """
        def _group_item(node: ast.Node) -> str:
            words = {ast.Rollup: "ROLLUP", ast.Cube: "CUBE", ast.GroupingSets: "GROUPING SETS"}.get(type(node))
            return f"{words} ({', '.join(map(_group_item, node.items))})" if words else expression_text(node)
        """,
    )


def _bind(folder: Path) -> None:
    binder = Source(folder, "kernel/binder/grouping.py")
    binder.add_import("from minidb.kernel.executor.grouping_sets import GroupingSet")
    binder.rewrite(
        "bind_grouping_sets",
        keep=1,
        body="""
        def choices(item: ast.Node) -> list[list[Expression]]:
            match item:
                case ast.GroupingSets():
                    return [choice for inner in item.items for choice in choices(inner)]
                case ast.Rollup():
                    parts = list(map(keys, item.items))
                    return [list(chain(*parts[:count])) for count in range(len(parts), -1, -1)]
                case ast.Cube() if len(item.items) > 12:
                    raise SqlError(SqlState.TOO_MANY_COLUMNS, "CUBE is limited to 12 elements", item.span)
                case ast.Cube():
                    return [list(chain(*parts)) for parts in product(*((keys(part), []) for part in item.items))]
            return [keys(item)]

        sets: list[list[Expression]] = [[]]
        for more in map(choices, items):
            if len(sets) * len(more) > MOST_GROUPING_SETS:
                raise SqlError(SqlState.STATEMENT_TOO_COMPLEX, f"too many grouping sets (maximum {MOST_GROUPING_SETS})")
            sets = [before + choice for before, choice in product(sets, more)]
        return sets
        """,
    )
    binder.remove("_one_set")
    binder.replace_rest(
        "shared =",
        within="lift_aggregates",
        code="""
        def described(chosen: Sequence[Expression]) -> GroupingSet:
            absent = set(written).difference(chosen)
            bits = ("".join(str(int(key in absent)) for key in call.arguments) for call in groupings)
            return GroupingSet(tuple(key not in absent for key in keys), tuple(int(digits, 2) for digits in bits))

        definitions = tuple(keys.values()), tuple(calls.values()), logical.variables(list(groupings.values()))
        return logical.GroupingSets(plan, *definitions, tuple(map(described, paced(sets, 1)))), rewritten
        """,
    )
    for file in "features/for_update/binder.py", "features/common_tables/binder.py":
        Source(folder, file).replace("logical.Aggregate(", "logical.GroupingSets() | logical.Aggregate(")


def _plan(folder: Path) -> None:
    operator = Path(__file__).with_name("grouping_sets_operator.py")
    Source(folder, "kernel/executor/grouping_sets.py").write(operator.read_text("utf-8"))
    logical = Source(folder, "kernel/planner/logical.py")
    logical.add_import("from minidb.kernel.executor.grouping_sets import GroupingSet")
    logical.after(
        "Aggregate",
        '''
        @frozen(eq=False, slots=False)
        class GroupingSets(Unary):
            """Not an Aggregate, or the rules would move a condition on a key below it, where no key is left out."""

            keys: tuple[Definition, ...]
            calls: tuple[Definition, ...]
            groupings: tuple[Variable, ...]
            sets: tuple[GroupingSet, ...]

            @property
            def outputs(self) -> tuple[Variable, ...]:
                return variables(self.keys + self.calls) + self.groupings
        ''',
    )
    planner = Source(folder, "kernel/planner/physical.py")
    planner.add_import("from minidb.kernel.executor.grouping_sets import GroupingSets")
    planner.before(
        "case logical.Aggregate():",
        """
        case logical.GroupingSets():
            keys = self._keys([item.expression for item in plan.keys], inputs, below)
            calls = self._calls(plan.calls, AggregateCall, inputs, below)
            rows = _buffered(child, plan.expressions)
            return Planned(GroupingSets(rows, len(inputs), keys, calls, plan.sets), plan.outputs)
        """,
    )
