"""The parser's tables: built by SLY from the rules, which takes seconds, and so kept in a file between runs.

The file's checksum covers the grammar and the code that builds the tables, as well as the file's own contents. So
one test finds both a damaged file and an edited rule, and either way the tables are built again. A checksum is no
defence against a forger, and `marshal` trusts its input, so a file that another user could have written is ignored.
"""

import gc
import marshal
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import sly.yacc

from minidb.kernel.guard import trim_heap
from minidb.kernel.parser.lalr import StrictTable
from minidb.kernel.parser.rules import Argument, Expansion, expand

LIST_START, LIST_MORE, LIST_END = -3, -2, -1
"""Stand for the rules that build lists. The parser puts those after all the others."""


Production = tuple[str, Expansion, int, list[str]]
"""The symbol that a production makes, from what, by which rule, and with what `%prec`."""


class Grammar(NamedTuple):
    rules: Sequence[tuple[str, ...]]
    """Each rule's productions. The first names the start symbol."""
    precedence: Sequence[str]
    """Levels from the loosest, such as `left + -`."""


class Tables(NamedTuple):
    lr_action: dict[int, dict[str, int]]
    """For each state and next token: a state to shift to, or minus a production to reduce by."""
    lr_goto: dict[int, dict[str, int]]
    defaulted_states: dict[int, int]
    """The states that reduce without looking at the next token."""
    productions: list[tuple[str, int, int, tuple[tuple[int | None, bool, bool], ...]]]
    """For each: the symbol that it makes, its length, the number of its rule, and that rule's `Argument`s."""


def cache_folders() -> Iterator[Path]:
    yield Path(__file__).with_name("__pycache__")
    with suppress(RuntimeError):  # some accounts have no home
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "minidb")


def cached_tables(grammar: Grammar, folders: Sequence[Path], name: str = "grammar") -> Tables:
    """Read the tables from the first folder that has them, or else build them and write to the first that allows it."""
    builders = b"".join(Path(__file__).with_name(file).read_bytes() for file in ("rules.py", "lalr.py", "tables.py"))
    key = zlib.crc32(repr((grammar, sly.__version__, marshal.version)).encode() + builders)
    paths = [folder / f"{name}.tables" for folder in folders]
    for path in paths:
        with suppress(OSError):
            data = _read_trusted(path)
            if data[:4] == zlib.crc32(data[4:], key).to_bytes(4):
                return Tables(*marshal.loads(data[4:]))
    data = marshal.dumps(tuple(build_tables(grammar)))
    gc.collect()  # building leaves 200 MB of garbage, and the tables lay scattered among it
    trim_heap()
    for path in paths:
        with suppress(OSError):
            _write_atomically(path, zlib.crc32(data, key).to_bytes(4) + data)
            break
    return Tables(*marshal.loads(data))


def _read_trusted(path: Path) -> bytes:
    """The file, if only we or the owner of this code can write it."""
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        is_trusted = status.st_uid in (os.geteuid(), os.stat(__file__).st_uid) and not status.st_mode & 0o022
        return file.read() if is_trusted else b""


def _write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        draft.touch(0o644, exist_ok=False)
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def build_tables(grammar: Grammar) -> Tables:
    productions = _usable(list(_plain_productions(grammar)))
    symbols = {symbol for _, expansion, _, _ in productions for symbol in expansion.symbols}
    sly_grammar = sly.yacc.Grammar(sorted(symbol for symbol in symbols if not symbol.islower()))
    for level, line in enumerate(grammar.precedence, 1):
        associativity, *tokens = line.split()
        for token in tokens:
            sly_grammar.set_precedence(token, associativity, level)
    for name, expansion, _, precedence in productions:
        sly_grammar.add_production(name, [*expansion.symbols, *precedence])
    sly_grammar.set_start()
    table = StrictTable(sly_grammar)

    actions, defaults = {}, {}
    distinct: dict[Any, dict[str, int]] = {}  # many states are alike, and the file holds a shared row only once
    for state, row in table.lr_action.items():
        if len(moves := set(row.values())) == 1 and min(moves) < 0:
            defaults[state] = min(moves)
        else:
            actions[state] = distinct.setdefault(frozenset(row.items()), row)
    summaries = [
        (name, len(symbols), rule, tuple((each.position, each.located, each.is_list) for each in arguments))
        for name, (symbols, arguments), rule, _ in productions
    ]  # marshal takes only plain tuples
    return Tables(actions, table.lr_goto, defaults, summaries)


def _usable(productions: list[Production]) -> list[Production]:
    """Leave out each production that needs a symbol which no rule can make.

    This is how a rule leaves room for a feature. Without the feature that makes `on_conflict`, the production
    `insert: ... [on_conflict]` keeps only its form that lacks the clause.
    """
    needs = [(each, {symbol for symbol in each[1].symbols if symbol.islower()}) for each in productions]
    made: set[str] = set()
    while True:
        usable = [production for production, symbols in needs if symbols <= made]
        if made.issuperset(name for name, *_ in usable):
            return usable
        made.update(name for name, *_ in usable)


def _plain_productions(grammar: Grammar) -> Iterator[Production]:
    lists: set[str] = set()
    for number, productions in enumerate(grammar.rules):
        for production in productions:
            name, _, rest = production.partition(":")
            notation, marker, token = rest.partition("%prec ")
            for expansion in expand(notation):
                lists.update(symbol for symbol in expansion.symbols if symbol.endswith("..."))
                yield name, expansion, number, (marker + token).split()
    for name in sorted(lists):
        item, growing = name.rstrip(",."), f"{name}growing"
        longer = (growing, ",", item) if "," in name else (growing, item)
        first, last = Argument(0, False, False), Argument(len(longer) - 1, False, False)
        yield growing, Expansion((item,), (first,)), LIST_START, []
        yield growing, Expansion(longer, (first, last)), LIST_MORE, []
        yield name, Expansion((growing,), (first,)), LIST_END, []
