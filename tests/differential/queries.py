"""Random queries on the tables of `schemas`. Each has just one right answer, and sorts by all its columns or by none.

A form is a template whose fields name what to put there: a family of values, or a method of `Place`.
"""

from itertools import count
from string import Formatter

from attrs import Factory, evolve, frozen
from hypothesis import strategies as st

from tests.differential.schemas import COLUMNS, DATES, SMALL, TABLES, WORDS

FAMILIES = ["integer", "integer", "integer", "text", "text", "numeric", "float", "date"] * 2
FAMILIES += ["array", "enum", "json", "uuid", "money"]
CONSTANTS = {
    "integer": [*SMALL, "NULL::int"],
    "numeric": ["1.0", "0.5", "2.00", "NULL::numeric"],
    "float": ["1::float8", "0.5::real"],
    "text": [f"{word}::text" for word in [*WORDS, "NULL"]],
    "date": DATES,
    "array": ["ARRAY[0, 1]", "ARRAY[1, NULL]", "'{1,0}'::int[]", "'{}'::int[]"],
    "enum": ["'low'::grade", "'mid'::grade", "'high'::grade", "NULL::grade"],
    "json": ["""'{"k": 1, "w": "a"}'::jsonb""", """'{"k": 0}'::jsonb""", "'1'::jsonb", "'null'::jsonb"],
    "uuid": ["md5('0')::uuid", "'c4ca4238-a0b9-2382-0dcc-509a6f75849b'::uuid"],
    "money": ["1::money", "'$0.50'::money"],
}
ANY_FAMILY = [
    "coalesce({same}, {same})",
    "CASE WHEN {condition} THEN {same} ELSE {same} END",
    "CASE {integer} WHEN {integer} THEN {same} END",
    "nullif({same}, {same})",
    "greatest({same}, {same})",
]
FORMS = {
    "integer": [
        *["{integer} / 2 + 1", "{integer} % 3 - {integer} % 2", "length({text})", "({condition})::int"],
        *["({array})[2]", "cardinality({array})", "array_position({array}, 1)", "width_bucket({numeric}, 0, 3, 4)"],
    ],
    "numeric": [
        *["{numeric} + {integer}", "{numeric} * {numeric}", "round({numeric})", "{integer}::numeric"],
        *["doubled({numeric})", "{money}::numeric", "regexp_count({text} COLLATE \"C\", '[aA]')::numeric"],
    ],
    "float": ["abs({float})", "({integer} % 5)::float8"],
    "text": [
        *["{text} || {text}", "left({text}, 1)", "concat({text}, {integer})"],
        *[
            "{json} ->> 'w'",
            "{enum}::text",
            "array_to_string({array}, '', '-')",
            "regexp_replace({uuid}::text, '.*-', '')",
        ],
    ],
    "date": ["{date}::date + 1", "date_bin('7 days', {date}::timestamp, '0001-01-01')"],
    "array": ["{array} || {array}", "ARRAY[({integer} % 2)::int]", "array_remove({array}, 0)", "({array})[2:]"],
    "enum": ["graded({integer})", "{enum}::text::grade"],
    "json": ["{json} -> 'k'", "to_jsonb({array})", "jsonb_build_array({enum}, {integer})", "{json} || {json}"],
    "uuid": ["md5({integer}::text)::uuid"],
    "money": ["{money} + {money}", "{money} * 3"],
}
CONDITIONS = [
    "{same} = {same}",
    "{same} {comparison} {same}",
    "{same} {comparison} {constant}",
    "{same} IS {negation} NULL",
    "{same} IS {negation} DISTINCT FROM {same}",
    "{same} {negation} IN ({constant}, {constant}, {constant})",
    "{same} {negation} BETWEEN {constant} AND {same}",
    "{integer} {comparison} {numeric}",
    "({integer}, {same}) {comparison} ({integer}, {same})",
    "{text} {negation} LIKE 'a%'",
    "{integer} {comparison} ANY ({array}::int[])",
    "({date}::date, {date}::date) OVERLAPS ({date}::date, INTERVAL '1' DAY)",
    "{array} @> {array}",
    "{json} @> {json}",
]
CONNECTIVES = ["{condition} AND {condition}", "{condition} OR {condition}", "NOT {condition}"]
EXTREMES = ["min({same})", "max({same})"]
WITHOUT_EXTREMES = ("json", "uuid")
AGGREGATES = {
    "integer": ["count(*)", "count({any})", "regr_count({float}, {integer})"],
    "numeric": ["sum({numeric})", "sum({integer}::bigint)"],
    "money": ["sum({money})"],
}
ORDERED_SETS = ["mode() WITHIN GROUP (ORDER BY {same})", "percentile_disc(0.5) WITHIN GROUP (ORDER BY {same} DESC)"]
PLAIN_AGGREGATES = {  # those that cannot be window functions
    "integer": ["count(DISTINCT {any})"],
    "numeric": ["sum(DISTINCT {numeric})", "avg({integer})"],
    "float": ["percentile_cont(0.25) WITHIN GROUP (ORDER BY {integer} % 5)"],
    "text": ["string_agg(DISTINCT {text}, ',')"],
    "array": ["array_agg(DISTINCT ({integer} % 5)::int)"],
    "json": ["jsonb_agg(DISTINCT {enum})"],
}
FRAMES = ["", "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "GROUPS 1 PRECEDING EXCLUDE GROUP"]
DIRECTIONS = ["", " DESC", " NULLS FIRST"]


@st.composite
def queries(draw, depth=3):
    """The text of a query, and whether the order of its rows counts."""
    place = Place(draw, depth, dict.fromkeys(TABLES, COLUMNS))
    families = place.families()
    if draw(st.booleans()):
        return f"({place.query(families, may_limit=False)}) {place.order_by(families)}", True
    return place.query(families), False


@frozen
class Place:
    """A place in a query, and what may be written there."""

    draw: object
    depth: int
    tables: dict
    columns: dict = Factory(dict)
    outer: dict = Factory(dict)
    ungrouped: "Place | None" = None
    """Above a GROUP BY, the place inside an aggregate's brackets."""
    numbers: count = Factory(count)

    def pick(self, choices):
        return choices[self.draw(st.integers(0, len(choices) - 1))]

    def one_in(self, times):
        return self.pick(range(times)) == times - 1

    def some(self, make, most):
        return [make() for _ in range(self.pick(range(1, most + 1)))]

    def families(self):
        return self.some(lambda: self.pick(FAMILIES), 3)

    @property
    def deeper(self):
        return evolve(self, depth=self.depth - 1)

    @property
    def inside(self):
        """The start of a subquery that stands here."""
        return evolve(self.deeper, columns={}, outer=self.outer | self.columns, ungrouped=None)

    def fill(self, forms, family=None):
        family = family or self.pick(FAMILIES)

        def field(name):
            if name in ("same", "any", *FAMILIES):
                return self.value(self.pick(FAMILIES) if name == "any" else family if name == "same" else name)
            return self.pick(CONSTANTS[family]) if name == "constant" else getattr(self, name)()

        return "".join(text + (field(name) if name else "") for text, name, *_ in Formatter().parse(self.pick(forms)))

    # Expressions

    def comparison(self):
        return self.pick(["=", "<", "<>", ">=", ">", "<="])

    def negation(self):
        return self.pick(["", "NOT"])

    def column(self, family, columns):
        names = [name for name in columns if columns[name] == family]
        return self.pick(names) if names else f"({self.pick(CONSTANTS[family])})"

    def value(self, family):
        if self.ungrouped and not self.one_in(3):
            return self.aggregate(family)
        if self.depth > 0 and self.one_in(5):
            return f"({self.deeper.fill(FORMS[family] + ANY_FAMILY, family)})"
        if self.depth > 0 and self.one_in(12):
            return f"(({self.inside.query([family], may_limit=False)}) ORDER BY 1 LIMIT 1)"
        if self.depth > 0 and self.one_in(12):
            return f"({self.inside.select([family], key_count=0)})"
        return self.column(family, self.outer if self.outer and self.one_in(4) else self.columns)

    def condition(self):
        if self.depth > 0 and self.one_in(4):
            return f"({self.deeper.fill(CONNECTIVES)})"
        if self.depth > 0 and self.one_in(4):
            return self.subquery_test()
        return f"({self.deeper.fill(CONDITIONS)})"

    def subquery_test(self):
        families = self.families()[:2]
        row = f"({', '.join(map(self.deeper.value, families))})"
        forms = ["EXISTS", "NOT EXISTS", f"{row} IN", f"{row} NOT IN"]
        forms += [f"{row} {self.comparison()} {word}" for word in ("ANY", "ALL")]
        inside = evolve(self.inside, outer={}) if self.one_in(3) else self.inside
        return f"({self.pick(forms)} ({inside.query(families)}))"

    def link(self, left, right):
        family = self.pick([family for family in left.values() if family in right.values()] or FAMILIES)
        return f"{self.column(family, left)} = {self.column(family, right)}"

    def aggregate(self, family):
        call = self.ungrouped.fill(_window_aggregates(family) + PLAIN_AGGREGATES.get(family, []) + ORDERED_SETS, family)
        return f"{call} FILTER (WHERE {self.ungrouped.condition()})" if self.one_in(5) else call

    def window_call(self, family):
        """Only those whose result does not depend on the order among peers."""
        ranks = ["rank()", "dense_rank()"] * (family == "integer")
        if family in WITHOUT_EXTREMES:
            return self.value(family)
        call = self.deeper.fill(ranks + _window_aggregates(family), family)
        partition = self.deeper.fill(["", "PARTITION BY {any}"])
        order = self.deeper.fill(["ORDER BY {any}", "ORDER BY {any} DESC, {any}"])
        return f"{call} OVER ({partition} {order} {self.pick(FRAMES)})"

    # Queries

    def order_by(self, families):
        return "ORDER BY " + ", ".join(f"{at + 1}{self.pick(DIRECTIONS)}" for at in range(len(families)))

    def query(self, families, may_limit=True):
        if may_limit and self.one_in(8):
            limit = self.pick(["LIMIT 2", "OFFSET 1", "LIMIT 3 OFFSET 2", "FETCH FIRST 2 ROWS WITH TIES"])
            return f"({self.query(families, may_limit=False)}) {self.order_by(families)} {limit}"
        if self.depth > 0 and self.one_in(6):
            operator = self.pick(["UNION", "INTERSECT", "EXCEPT"]) + self.pick(["", " ALL"])
            return f"({self.deeper.query(families)}) {operator} ({self.deeper.query(families)})"
        if self.depth > 0 and self.one_in(7):
            return self.with_query(families)
        return self.select(families, key_count=self.pick([None, None, None, None, 0, 1, 2]))

    def with_query(self, families):
        name, own = f"w{next(self.numbers)}", self.families()
        body = self.deeper.query(own)
        if self.one_in(3):
            own = ["integer"]
            start = f"SELECT (c0 % 5)::int FROM ({self.deeper.query(own)}) start"
            body = f"{start} UNION SELECT ((c0 + b % 3) % 5)::int FROM {name} JOIN {self.pick(TABLES)} ON a <= c0"
        place = evolve(self, tables={name: _numbered(own)} | self.tables)
        header = f"WITH RECURSIVE {name} ({', '.join(_numbered(own))}) AS {self.pick(['', 'MATERIALIZED'])}"
        return f"{header} ({body}) {place.select(families, key_count=None)}"

    def select(self, families, key_count):
        """With no keys it aggregates to one row, and with None it does not aggregate."""
        source, columns = self.source(joins=self.pick([0, 0, 1, 1, 2] if self.depth > 1 else [0, 0, 1]))
        place = evolve(self, columns=columns)
        conditions = [self.link(columns, self.outer)] if self.outer and not self.one_in(3) else []
        conditions += [place.condition()] if self.one_in(3 if conditions else 2) else []
        conditions += [place.subquery_test()] if self.depth > 0 and self.one_in(5) else []  # it may be a semi join
        rollup = "ROLLUP" if key_count and self.one_in(3) else ""
        if rollup:  # PostgreSQL 15 wrongly takes `key = 1` to hold of the totals too, unless the equality is hidden
            conditions = [f"({condition}) IS TRUE" for condition in conditions]
        clauses = f"FROM {source}" + f" WHERE {' AND '.join(conditions)}" * bool(conditions)
        if key_count is not None:
            keys = [self.pick(list(columns)) for _ in range(key_count)]
            ungrouped = evolve(place.deeper, outer={})  # or the aggregate might belong to an outer query
            place = evolve(place, columns={key: columns[key] for key in keys}, ungrouped=ungrouped)
            clauses += f" GROUP BY {rollup} ({', '.join(keys)})"
            clauses += f" HAVING {place.condition()}" if self.one_in(4) else ""
        values = [(place.window_call if self.one_in(10) else place.value)(family) for family in families]
        targets = ", ".join(f"{value} AS {name}" for value, name in zip(values, _numbered(families), strict=True))
        if self.one_in(16):
            return f"SELECT * FROM (SELECT DISTINCT ON (1) {targets} {clauses} {self.order_by(families)}) firsts"
        return f"SELECT {'DISTINCT ' * self.one_in(6)}{targets} {clauses}"

    def source(self, joins):
        """An item of FROM, and its columns."""
        alias = f"q{next(self.numbers)}"
        if joins:
            return self.join(joins)
        if self.depth > 0 and self.one_in(4):
            families = self.families()
            text, columns = f"({self.deeper.query(families)})", _numbered(families)
        else:
            columns = self.tables[text := self.pick(list(self.tables))]
        return f"{text} {alias}", {f"{alias}.{name}": family for name, family in columns.items()}

    def join(self, joins):
        on_the_left = self.pick(range(joins))
        kind = self.pick(["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL"])
        left, left_columns = self.source(on_the_left)
        is_lateral = self.depth > 0 and kind in ("INNER", "LEFT") and self.one_in(3)
        right, right_columns = self.lateral(left_columns) if is_lateral else self.source(joins - 1 - on_the_left)
        columns = left_columns | right_columns
        if is_lateral and self.one_in(2):
            return f"({left} {kind} JOIN {right} ON true)", columns
        conditions = [self.link(left_columns, right_columns)] if kind == "FULL" or not self.one_in(4) else []
        if conditions and kind != "FULL" and self.one_in(5):  # a constant, which may be passed on to the other side
            key = self.pick(conditions[0].split(" = "))
            conditions += [f"{key} {self.comparison()} {self.pick(CONSTANTS[columns[key]])}"] if key in columns else []
        if not conditions or self.one_in(3):
            conditions.append(evolve(self.deeper, columns=columns).condition())
        return f"({left} {kind} JOIN {right} ON {' AND '.join(conditions)})", columns

    def lateral(self, left_columns):
        alias, families = f"q{next(self.numbers)}", self.families()
        inside = evolve(self, columns=left_columns).inside
        if self.one_in(5):
            cells = evolve(inside, columns=left_columns)
            query = "VALUES " + ", ".join(self.some(lambda: f"({', '.join(map(cells.value, families))})", 2))
        elif self.one_in(3):
            query = f"({inside.query(families, may_limit=False)}) {self.order_by(families)} LIMIT 2"
        else:
            query = inside.query(families)
        columns = _numbered(families)
        text = f"LATERAL ({query}) {alias} ({', '.join(columns)})"
        return text, {f"{alias}.{name}": family for name, family in columns.items()}


def _window_aggregates(family):
    return EXTREMES * (family not in WITHOUT_EXTREMES) + AGGREGATES.get(family, [])


def _numbered(families):
    return {f"c{at}": family for at, family in enumerate(families)}
