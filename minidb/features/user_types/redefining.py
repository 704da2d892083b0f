"""Replacing every copy of a type, after ALTER TYPE or ALTER DOMAIN has changed it.

A copy may be anywhere: in a column, in the bound expression of a CHECK, in an array type or in another domain. But all
of these are immutable trees of attrs classes and tuples. So one function can walk any object of the catalog, and no
feature has to say where its objects keep their types.

Pages hold the types of their columns too. So a table is written anew if a column's type is no longer equal to the old
one. That is so for a change to an enum. After a domain gains a constraint, the rows only have to be checked.
"""

from collections.abc import Callable
from functools import partial
from operator import is_
from typing import Any

from attrs import evolve, fields, has

from minidb.features.alter.rewrite import rewrite, same_row, validate
from minidb.features.arrays.types import ArrayType, array_of
from minidb.features.user_types.objects import UserType
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.expressions.nodes import Cast, Constant
from minidb.kernel.expressions.registry import Function, overloads_for
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.types.base import Column, SqlType

Change = Callable[[Any], Any]


def redefine(item: UserType, editor: Editor, respell: Change = lambda part: part, validates: bool = False) -> None:
    """Save a changed type. If its values have changed too, `respell` changes each constant and literal."""

    def change(part: Any) -> Any:
        if isinstance(part, ArrayType) and part.element.catalog_oid == item.oid:  # it is named after its element
            return evolve(array_of(part.element), domain=part.domain)
        return respell(item.refreshed(part))

    editor.put(item)
    for old in list(editor.catalog.objects.values()):
        new: Any = old if old.oid == item.oid else _replaced(old, change)
        if new is not old and isinstance(old, Table):
            _save_table(old, new, respell, editor)
            if validates:
                validate(evolve(new, constraints=()), editor)
        elif new is not old:
            editor.put(new)


def _replaced(tree: Any, change: Change) -> Any:
    """Return a tree with `change` applied to each node, from the leaves up. What does not change is not copied."""
    check_interrupts()
    if isinstance(tree, tuple):
        items = [_replaced(item, change) for item in tree]
        return tree if all(map(is_, items, tree)) else getattr(tree, "_make", tuple)(items)
    if not has(type(tree)):
        return tree
    changes = {}
    for field in fields(type(tree)):
        old = getattr(tree, field.name) if field.init else None
        new = _replaced(old, change)
        if new is not old:
            changes[field.alias] = new
    if not changes:
        return change(tree)
    tree = evolve(tree, **changes)
    if type(tree) is Function:  # the body of a polymorphic function has a copy too, so the function is made again
        made = overloads_for(tree.name, tree.parameters)
        return next((each for each in made if each.parameters == tree.parameters), tree)
    return change(tree)


def _save_table(old: Table, new: Table, respell: Change, editor: Editor) -> None:
    editor.transaction.lock_table(old.oid, TableLockMode.EXCLUSIVE)
    row = same_row(old)
    retyped = [position for position, column in enumerate(new.columns) if column.type != row[position].type]
    for position in retyped:
        row[position] = Cast(
            new.columns[position].type, partial(_converted, respell), False, arguments=(row[position],)
        )
    if retyped:
        rewrite(old, new, row, editor)
    else:
        editor.put(new)


def _converted(respell: Change, column: Column, target: SqlType) -> Column:
    values = column.to_list()
    respelled = {value: respell(Constant(target, value)).value for value in set(values)}
    return target.encode([respelled[value] for value in values])
