"""Index kinds. The author's class maps values to row ids, and knows nothing of transactions.

It is told of every row version, and of its end only when VACUUM removes it. Whatever it finds is put to the snapshot
and tested again, so it may find too much, and must only never find too little.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from math import inf
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from attrs import Factory, define, evolve, field, fields, frozen

from minidb.extend.blame import blaming, definition, wrong_result
from minidb.extend.values import python_values
from minidb.features.characters import CHAR
from minidb.features.dates.intervals import INTERVAL
from minidb.kernel.catalog.index import INDEX_KINDS, Index
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.registry import OVERLOADS
from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import interruptible_list
from minidb.kernel.on_demand import bump_registry_version
from minidb.kernel.planner.access import Comparison, Paths, TableRead, comparisons_on, path_for, paths_through
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.storage.btree import NO_IDS, TooManyError
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Array, Column, SqlType
from minidb.kernel.types.keys import ordered_bytes

Class = TypeVar("Class", bound=type)

_SPELLINGS = {"like": "~~", "ilike": "~~*"}
_RANGES = {"<", "<=", ">", ">="}


def index_kind(cls: Class) -> Class:
    """A class with `operators`, `add(value, row_id)`, `remove(value, row_id)` and `search(operator, value)`."""
    if lacking := [name for name in ("operators", "add", "remove", "search") if not hasattr(cls, name)]:
        raise TypeError(f"{cls.__qualname__} needs {' and '.join(lacking)}")
    if isinstance(cls.operators, str):  # type: ignore[attr-defined]
        raise TypeError(f'the operators of {cls.__qualname__} must be a list, such as ["="]')
    if (name := cls.__name__.lower()) == "btree":
        raise ValueError("btree is built in, so give your kind another name")
    INDEX_KINDS[name] = partial(_new_index, cls)
    bump_registry_version()
    return cls


def _new_index(cls: Any, plain: Index, types: Sequence[SqlType]) -> Index:
    kind, collation = cls.__name__.lower(), plain.keys[0].collation
    if plain.unique or len(types) > 1:
        raise unsupported(f"{'unique' if plain.unique else 'multicolumn'} {kind} indexes")
    if types[0].unmodified in (CHAR, INTERVAL) or not collation.is_deterministic:
        raise unsupported(f"{kind} indexes on this column", hint="Python and SQL differ on which values are equal.")
    spellings = {_SPELLINGS.get(name.lower(), name.lower()): name for name in cls.operators}
    for operator, name in spellings.items():
        if not OVERLOADS.get(operator):  # or the index would never be used, and nothing would say why
            message = f"{cls.__qualname__} lists the operator {name}, which does not exist"
            raise SqlError(SqlState.UNDEFINED_FUNCTION, message, context=definition(cls))
    if not collation.is_c:  # Python compares strings as only the C collation does
        spellings = {operator: name for operator, name in spellings.items() if operator not in _RANGES}
    with blaming(cls):
        store = _Store(cls(), spellings)
    inherited = {item.name: getattr(plain, item.name) for item in fields(Index)}
    return _AddedIndex(**inherited | {"kind": kind}, store=store)


@define(eq=False)
class _Store:
    """The author's object, which is called only under the heap's latch."""

    structure: Any
    spellings: dict[str, str]
    """The operators that it serves, with its own names for them."""
    values: dict[int, Any] = Factory(dict)
    """What it has been given, by row id."""
    nans: set[int] = Factory(set)
    """These it is spared, because in Python they do not equal themselves."""
    failure: SqlError | None = None
    """VACUUM must go on whatever happens, so its error waits for the next search."""

    def find(self, operator: str, value: Any) -> Array:
        if self.failure:
            raise SqlError(self.failure.state, self.failure.message, context=self.failure.context)
        search = self.structure.search
        with blaming(search):
            found = None if value != value else search(self.spellings[operator], value)
            if found is not None and not isinstance(found, Iterable):
                raise wrong_result(search, found, "some row ids, or None for them all")
            ids = interruptible_list(self.values if found is None else found)
        for item in ids:
            if type(item) is not int and not isinstance(item, Integral):
                raise wrong_result(search, item, "row ids")
        still_there = self.values.keys() & ids
        return np.array(sorted(still_there | self.nans), np.int64)


@frozen(eq=False)
class _AddedIndex(Index):
    store: _Store = field(kw_only=True)

    def serves(self, operator: str) -> bool:
        return operator in self.store.spellings

    def lookup(
        self, columns: Sequence[Column], operators: Sequence[str] = (), most: float = inf
    ) -> tuple[Array, Array]:
        """For `=`, just the equal ones are picked out here. For another operator the result may have more."""
        (operator,) = operators or ["="]
        with self.heap.latch:
            found, count = [], 0
            for item in python_values(columns[0]):
                found.append(NO_IDS if item is None else self.store.find(operator, item))
                count += len(found[-1])
                if count > most:
                    raise TooManyError
            ids = np.concatenate([NO_IDS, *found])
            rows = np.arange(len(found)).repeat([*map(len, found)])  # for each id, the value that found it
            if not len(ids) or operator != "=":
                return rows, ids
            stored = self.key_columns(self.heap.page_table.rows(ids))
            equal = ordered_bytes(stored) == ordered_bytes([columns[0][rows]])
        return rows[equal], ids[equal]

    def add(self, columns: Sequence[Column], ids: Array, transaction: Transaction | None) -> None:
        store, values = self.store, python_values(columns[0])
        with self.heap.latch, blaming(store.structure.add):
            for row_id, value in interruptible(zip(ids.tolist(), values, strict=True), 256):
                if value != value:
                    store.nans.add(row_id)
                elif value is not None:
                    store.structure.add(value, row_id)
                    store.values[row_id] = value

    def remove(self, ids: Array) -> None:
        store, gone = self.store, ids.tolist()
        store.nans.difference_update(gone)
        entries = [(store.values.pop(row_id), row_id) for row_id in gone if row_id in store.values]
        try:
            with blaming(store.structure.remove):
                for entry in entries:
                    store.structure.remove(*entry)
        except SqlError as error:
            store.failure = error


@paths_through.register
def _paths(index: _AddedIndex, read: TableRead, available: list[Comparison], estimator: Estimator) -> Paths:
    """The index has one column, and each comparison that it serves is one way to use it."""
    (key,) = index.keys
    for comparison in comparisons_on(key, read.scan.columns[key.position], available, estimator.collator).values():
        path = path_for(index, [comparison])
        (operator,) = path.ranges[0].operators
        if index.serves(operator):  # only a search for `=` is exact, so the rows that any other finds are tested again
            yield path if operator == "=" else evolve(path, served=())
