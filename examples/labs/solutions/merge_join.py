"""A setting, a cost, a method for the join search, and a Sort under each side of the operator."""

from pathlib import Path

from examples.labs.editing import Source


def solve(folder: Path) -> None:
    operator = Path(__file__).with_name("merge_join_operator.py")
    Source(folder, "kernel/executor/joins/merge_join.py").write(operator.read_text("utf-8"))

    setting = 'enable_mergejoin: bool = _setting(True, SWITCH, "Plans may use merge joins.")'
    Source(folder, "kernel/settings.py").replace_statement("enable_mergejoin:", setting)

    Source(folder, "kernel/planner/costs.py").after(
        "hash_join",
        '''
        def merge_join(left: float, right: float, joined: float) -> float:
            """Most of it is the two sorts."""
            return 100_000 + (left + right) * 150 + joined * _JOINED_ROW
        ''',
    )

    search = Source(folder, "kernel/planner/join_order.py")
    search.before("NESTED_LOOP =", "MERGE = auto()", within="Method")
    search.before(
        "costs.hash_join(",
        """
        if settings.enable_mergejoin:
            cost = tree.cost + item.cost + costs.merge_join(left.rows, right.rows, rows)
            yield Joined(members, rows, cost, left, right, turned, conditions, Method.MERGE)
        """,
    )

    planner = Source(folder, "kernel/planner/physical.py")
    planner.add_import("from minidb.kernel.executor.joins.merge_join import MergeJoin")
    planner.replace("tree.method is Method.HASH", "tree.method in (Method.HASH, Method.MERGE)")
    planner.before(
        "operator = HashJoin(",
        """
        if tree.method is Method.MERGE:
            sorted_left, sorted_right = _sorted_by(left, left_keys), _sorted_by(right, right_keys)
            operator = MergeJoin(sorted_left, *common[1:], sorted_right, left_keys, right_keys)
            return Planned(evolve(operator, estimated_rows=tree.rows) if self.estimates else operator, outputs)
        """,
    )
    planner.after(
        "Planner",
        '''
        def _sorted_by(side: Planned, keys: tuple[Expression, ...]) -> Operator:
            """The keys ride along through the sort, and are dropped after it."""
            columns = tuple(InputColumn(item.type, at, item.name) for at, item in enumerate(side.outputs))
            order = tuple(SortKey(len(columns) + at) for at in range(len(keys)))
            description = (f"Sort Key: {', '.join(map(str, keys))}",)
            return Project(Sort(Project(side.operator, columns + keys), order, description), columns)
        ''',
    )
