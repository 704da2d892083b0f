"""The functions and operators that look into a document, and those that return a changed copy of a jsonb."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from attrs import evolve

from minidb.features.arrays.functions import in_batches
from minidb.features.arrays.spelled import Items
from minidb.features.arrays.types import TEXTS
from minidb.features.json.documents import as_text, dump, kind_of, load, members
from minidb.features.json.types import JSON, JSONB
from minidb.features.scalar_functions import Integer, scalar_function, scalar_function_named
from minidb.features.whole_rows.types import record_type
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import TableFunction, register
from minidb.kernel.interrupts import interruptible
from minidb.kernel.types.base import Column, Field, SqlType
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT

Jsonb = Annotated[str, JSONB]
Either = Annotated[str, (JSON, JSONB)]
Texts = Annotated[Items, TEXTS]
Key = Annotated[Any, (TEXT, INTEGER)]


def _wrong(message: str) -> SqlError:
    return SqlError(SqlState.INVALID_PARAMETER_VALUE, message)


# Looking up one value. What is not there gives NULL.


def member(document: str, key: str | int) -> str | None:
    """A string is a key of an object. An integer is an index of an array, which counts from the end if negative."""
    found = dict(members(document))
    return found.get(key + len(found) if isinstance(key, int) and key < 0 else key)


def _as_index(step: str) -> int | None:
    with suppress(SqlError):
        return INTEGER.parse(step)
    return None


@scalar_function_named("#>")
def at_path(document: Either, path: Texts) -> Either | None:
    found: str | None = document
    for step in path:
        key = _as_index(step) if found and step and kind_of(found) == "array" else step
        found = None if found is None or key is None else member(found, key)
    return found


@scalar_function_named("#>>")
def text_at_path(document: Either, path: Texts) -> str | None:
    return as_text(at_path(document, path))


@scalar_function_named("{}[{}]")
def subscript(document: Jsonb, key: Key) -> Jsonb | None:
    return at_path(document, (str(key),))


def _add_lookups(kind: SqlType) -> None:
    """Register the functions that json and jsonb both have. Most of them are named after the type."""
    document_type: Any = Annotated[str, kind]

    @scalar_function_named("->")
    def arrow(document: document_type, key: Key) -> document_type | None:
        """PostgreSQL keeps a jsonb that is a bare value as an array of one, and this operator shows that."""
        is_bare = kind == JSONB and kind_of(document) not in ("array", "object")
        return member(f"[{document}]" if is_bare else document, key)

    @scalar_function_named("->>")
    def text_arrow(document: document_type, key: Key) -> str | None:
        return as_text(arrow(document, key))

    @scalar_function_named(f"{kind}_extract_path")
    def extract_path(document: document_type, *path: str) -> document_type | None:
        return at_path(document, path)

    @scalar_function_named(f"{kind}_extract_path_text")
    def extract_path_text(document: document_type, *path: str) -> str | None:
        return text_at_path(document, path)

    @scalar_function_named(f"{kind}_typeof")
    def typeof(document: document_type) -> str:
        return kind_of(document)

    @scalar_function_named(f"{kind}_array_length")
    def array_length(document: document_type) -> Integer:
        return len(_members_of("array", document))


# Listing the members


def _members_of(kind: str, document: str) -> list[tuple[Any, str]]:
    if kind_of(document) != kind:
        raise _wrong(f"this function needs a JSON {kind}, but was given a JSON {kind_of(document)}")
    return members(document)


def _listed(kind: str, pick: Callable[[Any, str], Any], returns: SqlType, document: str) -> Iterator[Column]:
    return in_batches(returns, [pick(*each) for each in interruptible(_members_of(kind, document))])


def _add_listings(kind: SqlType) -> None:
    def add(name: str, of: str, returns: SqlType, pick: Callable[[Any, str], Any]) -> None:
        function = TableFunction(f"{kind}_{name}", (kind,), returns, partial(_listed, of, pick, returns))
        register(evolve(function, column_name="value") if of == "array" else function)

    pair, text_pair = (record_type([Field("key", TEXT), Field("value", value)]) for value in (kind, TEXT))
    add("array_elements", "array", kind, lambda key, value: value)
    add("array_elements_text", "array", TEXT, lambda key, value: as_text(value))
    add("object_keys", "object", TEXT, lambda key, value: key)
    add("each", "object", pair, lambda key, value: (key, value))
    add("each_text", "object", text_pair, lambda key, value: (key, as_text(value)))


for _kind in JSON, JSONB:
    _add_lookups(_kind)
    _add_listings(_kind)


# Tests


def _includes(whole: Any, part: Any) -> bool:
    if type(whole) is not type(part):
        return False
    if isinstance(part, dict):
        return all(key in whole and _includes(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return all(any(_includes(item, wanted) for item in interruptible(whole)) for wanted in part)
    return bool(whole == part)


@scalar_function_named("@>", "jsonb_contains")
def contains(whole: Jsonb, part: Jsonb) -> bool:
    """At the top, and only there, an array also contains a bare value that it has."""
    is_bare = kind_of(whole) == "array" and kind_of(part) not in ("array", "object")
    return _includes(load(whole), [load(part)] if is_bare else load(part))


@scalar_function_named("<@")
def is_contained(part: Jsonb, whole: Jsonb) -> bool:
    return contains(whole, part)


def _strings_at_top(document: str) -> set[str]:
    """Return the keys of an object, the strings of an array, or the document itself if it is a string."""
    value = load(document)
    return {item for item in (value if isinstance(value, dict | list) else [value]) if isinstance(item, str)}


@scalar_function_named("?", "jsonb_exists")
def exists(document: Jsonb, key: str) -> bool:
    return key in _strings_at_top(document)


@scalar_function_named("?|", "jsonb_exists_any")
def exists_any(document: Jsonb, keys: Texts) -> bool:
    return not _strings_at_top(document).isdisjoint(keys)


@scalar_function_named("?&", "jsonb_exists_all")
def exists_all(document: Jsonb, keys: Texts) -> bool:
    return _strings_at_top(document) >= set(keys) - {None}


# Changing a jsonb


@scalar_function_named("||")
def concatenate(left: Jsonb, right: Jsonb) -> Jsonb:
    """Two objects are merged. Otherwise each side that is not an array counts as an array of one."""
    sides = load(left), load(right)
    if all(isinstance(side, dict) for side in sides):
        return dump(sides[0] | sides[1])
    return dump([item for side in sides for item in (side if isinstance(side, list) else [side])])


def _load_container(document: str) -> Any:
    value = load(document)
    if not isinstance(value, dict | list):
        raise _wrong("cannot change a part of a scalar")
    return value


@scalar_function_named("-")
def without_keys(document: Jsonb, keys: Texts) -> Jsonb:
    value, unwanted = _load_container(document), set(keys)
    if isinstance(value, dict):
        return dump({key: item for key, item in value.items() if key not in unwanted})
    return dump([item for item in value if not (isinstance(item, str) and item in unwanted)])


@scalar_function_named("-")
def without(document: Jsonb, key: Key) -> Jsonb:
    if isinstance(key, str):
        return without_keys(document, (key,))
    if kind_of(document) == "object":
        raise _wrong("cannot delete from object using integer index")
    return without_path(document, (str(key),))


def _follow(value: Any, path: Items) -> tuple[Any, Any, bool]:
    """Return the container and the key at which a path ends, and whether a member is there.

    The container is None if the path leads nowhere.
    """
    container, key, is_there = None, None, True
    for number, step in enumerate(path, 1):
        if not (is_there and isinstance(value, dict | list)):
            return None, None, False
        if step is None:
            raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, f"path element at position {number} is null")
        container, key = value, step if isinstance(value, dict) else INTEGER.parse(step)
        is_there = key in value if isinstance(value, dict) else -len(value) <= key < len(value)
        value = value[key] if is_there else None
    return container, key, is_there and container is not None


@scalar_function_named("#-")
def without_path(document: Jsonb, path: Texts) -> Jsonb:
    value = _load_container(document)
    container, key, is_there = _follow(value, path)
    if is_there:
        del container[key]
    return dump(value)


@scalar_function
def jsonb_set(document: Jsonb, path: Texts, new: Jsonb, may_add: bool = True) -> Jsonb:
    """An index that lies outside an array adds the item at the nearer end."""
    value = _load_container(document)
    container, key, is_there = _follow(value, path)
    if is_there or (may_add and isinstance(container, dict)):
        container[key] = load(new)
    elif may_add and isinstance(container, list):
        container.insert(key, load(new))
    return dump(value)


def _stripped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _stripped(item) for key, item in value.items() if item is not None}
    return [_stripped(item) for item in value] if isinstance(value, list) else value


@scalar_function
def jsonb_strip_nulls(document: Jsonb) -> Jsonb:
    return dump(_stripped(load(document)))


@scalar_function
def jsonb_pretty(document: Jsonb) -> str:
    return dump(load(document), indent="")
