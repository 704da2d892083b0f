"""Idea 5. To see that the rest of a text is not read, its memory is made unreadable."""

import ctypes
import mmap
import multiprocessing
import os
import re
import sys
from functools import partial
from typing import Any

from minidb.kernel.parser.lexer import Lexer
from minidb.kernel.parser.literal_rows import FEWEST_ROWS, WINDOW, scan_rows
from minidb.kernel.parser.parser import Language
from minidb.tools import routing

from .reports import expect, expect_list, given, require
from .tools import Database, calls_of, work_of

READABLE = 2**16


def route_with_unreadable_middle(sql: str) -> None:
    """The system ends this process if it touches any but the first and last pages of the text."""
    routing.route("INSERT INTO photo", primary_patterns=["fresh"])
    start = (id(sql) + READABLE) // mmap.PAGESIZE * mmap.PAGESIZE  # CPython keeps ASCII inside the object
    size = (id(sql) + sys.getsizeof(sql) - start) // mmap.PAGESIZE * mmap.PAGESIZE - mmap.PAGESIZE
    place = ctypes.c_void_p(start), ctypes.c_size_t(size)
    if sys.platform == "win32":
        no_crash_dialog, no_access = 2, 1
        ctypes.windll.kernel32.SetErrorMode(no_crash_dialog)
        assert ctypes.windll.kernel32.VirtualProtect(*place, no_access, ctypes.byref(ctypes.c_ulong()))
    else:
        assert ctypes.CDLL(None).mprotect(*place, 0) == 0
    routing.route(sql, primary_patterns=["fresh"])
    os._exit(0)


def reads_far_into(sql: str) -> bool:
    child = multiprocessing.get_context("spawn").Process(target=route_with_unreadable_middle, args=[sql])
    child.start()
    child.join()
    return child.exitcode != 0


def stage1_names() -> None:
    """The minimal grammar finds the table."""
    for sql, table in {
        "INSERT INTO photo VALUES (1)": "photo",
        "insert into Photo(id) values (1)": "photo",
        ' /* a /* nested */ comment */ INSERT -- and one more\n INTO "My ""Photos""" DEFAULT VALUES': 'My "Photos"',
        "INSERT INTO shop.photo VALUES (1)": "photo",
        'INSERT INTO shop /* here */ . "Order" SELECT 1': "Order",
        "INSERT INTO language VALUES (1)": "language",
        "INSERT INTO photo VALUES ('this string never ends": "photo",
    }.items():
        given(f"inserted_table({sql!r})")
        expect(routing.inserted_table(sql), table)


def stage1_other_text() -> None:
    """It says None to anything else, and never raises."""
    others = "", "SELECT 1", "INSERT", "INSERT INTO", "INSERT photo", "INSERT INTO 7", "INSERT INTO 'photo'", '"open'
    for sql in *others, "INSERTINTO photo", "-- INSERT INTO photo\nSELECT 1", "SELECT 'INSERT INTO photo'":
        given(f"inserted_table({sql!r})")
        expect(routing.inserted_table(sql), None)


def stage2_routes() -> None:
    """Only what is known to read goes to a replica."""
    for sql, wanted in {
        "SELECT count(*) FROM photo": ("replica", None),
        "SELECT 1; SELECT 'DELETE FROM photo'": ("replica", None),
        "": ("replica", None),
        "INSERT INTO photo VALUES (1)": ("primary", "photo"),
        "SELECT 1; UPDATE photo SET id = 2": ("primary", "photo"),
        "SELECT 1; SELECT nextval('s')": ("primary", None),
        "SELECT * FROM photo FOR UPDATE": ("primary", None),
        "SELECT mine_too()": ("primary", None),
        "SELECT * FROM fresh": ("primary", None),
        "SELECT what is this": ("primary", None),
    }.items():
        for switch in True, False:
            options: dict[str, Any] = {"writing_functions": ["mine*"], "primary_patterns": ["FRESH"]}
            given(f"route({sql!r}, enable_insert_shortcut={switch}, **{options})")
            expect(tuple(routing.route(sql, enable_insert_shortcut=switch, **options)), wanted)


def stage2_the_rest_is_not_read() -> None:
    """Routing an INSERT does not read what follows the table's name."""
    for name, rest in {"100,000 rows": "VALUES " + "(1, 'a'), " * 100_000, "a megabyte": f"'{'x' * 2**20}'"}.items():
        sql = "INSERT INTO photo " + rest
        given(f"route for 'INSERT INTO photo' and then {name}, with primary_patterns=['fresh']")
        expect(tuple(routing.route(sql, primary_patterns=["fresh"])), ("primary", "photo"))
        require(
            not reads_far_into(sql),
            "nothing to look past the table's name",
            f"a read more than {READABLE:,} characters in. Upper-casing, slicing and searching all count.",
        )


def stage2_cheap_checks_first() -> None:
    """Nothing is parsed twice, and nothing is searched once the answer is known."""
    searches: list[str] = []

    class Pattern:
        def search(self, sql: str) -> None:
            searches.append(sql)

    patterns: Any = [Pattern()]
    for sql, switch, parses, searched in (
        ("SELECT 1", True, 1, 1),
        ("INSERT INTO photo VALUES (1)", True, 0, 0),
        ("INSERT INTO photo VALUES (1)", False, 1, 0),
        ("UPDATE photo SET id = f(1)", True, 1, 0),
        ("SELECT what is this", True, 1, 0),
    ):
        given(f"route({sql!r}, enable_insert_shortcut={switch}), with one pattern")
        searches.clear()
        with calls_of(Language, "parse") as parsed, calls_of(routing, "_needs_primary") as walked:
            routing.route(sql, primary_patterns=patterns, enable_insert_shortcut=switch)
        expect(len(parsed), parses, "the number of parses to be")
        expect(len(searches), searched, "the number of searches for the pattern to be")
        require(searched or not walked, "no search for function calls", "a call of _needs_primary")


def stage3_cells() -> None:
    """scan_rows cuts a run of rows into columns."""
    rows = [("1", "'a'"), ("-2.5", "'it''s, (b)'"), ("NULL", "true"), ("3e2", "'é'"), ("0", f"'{'z' * 300}'")] * 4
    run = ",\n".join(f"( {first} ,{second})" for first, second in rows)
    for rest in "", ", (1 + 1, 'x')", ", (1, 'a', 3)", " RETURNING (1, 2)":
        given(f"scan_rows at the first of 20 rows, which repeat {rows[:4]} and one with a long string, before {rest!r}")
        found = scan_rows(f"é VALUES {run}{rest}", 9)
        require(found, "the 20 rows", "None")
        assert found is not None
        expect(len(found.columns), 2, "the number of columns to be")
        for at, cells in enumerate(found.columns):
            expect_list(cells.tolist(), [row[at].encode() for row in rows], "cell")
        expect(tuple(found.span), (9, 9 + len(run)), "the span, in characters,")
        expect(found.text, run, "the text")
    for count in FEWEST_ROWS - 1, FEWEST_ROWS:
        given(f"scan_rows for {count} rows of (1)")
        expect(scan_rows(", ".join(["(1)"] * count), 0) is None, count < FEWEST_ROWS, "whether it is None:")
    given("scan_rows for rows that go on for twice WINDOW")
    found = scan_rows(f"('{'x' * 95}'), " * (WINDOW // 50), 0)
    require(found and found.span.end <= WINDOW, f"a run of at most {WINDOW:,} characters", str(found and found.span))


def stage3_same_as_the_grammar() -> None:
    """Whatever is mixed in, the shortcut gives the rows and the errors that the grammar does."""
    db, plain = Database("CREATE TABLE t (n numeric, s text)"), "(1, 'a'), " * 10
    odd = (
        "(1 + 1, 'b')",
        "(- 2, E'\\n')",
        "(3, 'c'::text)",
        "(DEFAULT, '')",
        "/* (5, 'e'), */ (6, ''')')",
        "(7, 'f'\n'g')",
    )
    for row in odd:
        answers = []
        for switch in "off", "on":
            sql = f"INSERT INTO t VALUES {plain}{row}, {plain}(9, 'z') RETURNING *"
            answers.append(db.run(sql, enable_insert_shortcut=switch))
        expect_list(answers[1], answers[0], "row")
    for row in "(1)", "(1, 'a', 2)", "(1 2, 'a')", "(1, 'a',)", "(1x, 'a')", "(1, 'a') (2, 'b')", "(1, 'open":
        db.refuses(f"INSERT INTO t VALUES {plain}{row}", "42601", enable_insert_shortcut="on")


def stage4_no_token_for_each_value() -> None:
    """A long INSERT makes no token, and runs no line of Python, for each value."""
    db = Database("CREATE TABLE t (n integer, s text)")
    sql = "INSERT INTO t VALUES " + ", ".join(f"({number}, 'v{number}')" for number in range(5000))
    with calls_of(Lexer, "emit") as tokens:
        db.run(sql, enable_insert_shortcut="on")
    require(len(tokens) < 200, "a few tokens for these 5,000 rows", f"{len(tokens):,} tokens")
    expect_list(db.run("SELECT * FROM t"), [(number, f"v{number}") for number in range(5000)], "row")
    given("scan_rows for 5,000 rows of two values")
    re.purge()
    scan_rows(sql, start := sql.index("("))
    steps = work_of(partial(scan_rows, sql, start)).steps
    require(steps < 2500, "fewer lines of Python run than there are rows", f"{steps:,} lines run")
