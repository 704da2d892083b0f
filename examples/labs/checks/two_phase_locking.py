"""Two-phase locking. The checks play schedules, first on the lock manager alone and then through SQL.

Nothing is left to a race. The lock manager needs no threads, and the sessions take turns as those of the REPL do.
"""

import gc
import re
import weakref
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from itertools import combinations, pairwise, permutations
from typing import Any

from minidb.features import load_features
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.tools.repl.connections import Connections, Task

from .reports import expect, given, require
from .tools import work_of

manager = import_module("minidb.features.two_phase_locking.manager")
Mode = manager.Mode

MODES = "IS", "IX", "S", "SIX", "X"


class Script:
    """A lock manager that reports all the calls so far when it is wrong. "db/t" stands for the resource ("db", "t")."""

    def __init__(self, granted: str = "", waiting: str = "") -> None:
        """Start with some requests, such as "1 S a, 2 S a", that must be granted, and then some that must wait."""
        self._locks = manager.LockManager()
        self._calls: list[str] = []
        self.granted(granted)
        self.waiting(waiting)

    def call(self, method: str, *arguments: object) -> Any:
        shown = [each.name if isinstance(each, Mode) else repr(each) for each in arguments]
        call = f"{method}({', '.join(shown)})"
        given(f"{'; '.join(self._calls) or 'a new LockManager'}\nand then {call}")
        if method not in ("held", "waits_for", "victim"):
            self._calls.append(call)
        return getattr(self._locks, method)(*arguments)

    def granted(self, requests: str, method: str = "request") -> None:
        for transaction, mode, resource in parsed(requests):
            expect(self.call(method, transaction, resource, Mode[mode]), True, "a grant, so")

    def waiting(self, requests: str, method: str = "request") -> None:
        for transaction, mode, resource in parsed(requests):
            expect(self.call(method, transaction, resource, Mode[mode]), False, "a wait, so")

    def holds(self, locks: str) -> None:
        """In "1 S a, 2 None a", the second transaction has no lock on a."""
        for transaction, mode, resource in parsed(locks):
            expect_mode(self.call("held", transaction, resource), mode)

    def has_edges(self, edges: dict[int, set[int]]) -> None:
        for transaction, others in edges.items():
            expect(self.call("waits_for", transaction), others)

    def has_victims(self, victims: dict[int, int | None]) -> None:
        for transaction, victim in victims.items():
            expect(self.call("victim", transaction), victim)


def parsed(text: str) -> list[tuple[int, str, tuple[str, ...]]]:
    found = re.findall(r"(\d+) (\w+) ([\w/]+)", text)
    return [(int(number), mode, tuple(path.split("/"))) for number, mode, path in found]


def expect_mode(got: object, wanted: str) -> None:
    name = got.name if isinstance(got, Mode) else repr(got)
    require(name == wanted, wanted, name)


def stage1_compatible() -> None:
    """Nine of the 25 pairs of modes are compatible."""
    for one, row in zip(MODES, ["yyyy-", "yy---", "y-y--", "y----", "-----"], strict=True):
        for other, answer in zip(MODES, row, strict=True):
            given(f"compatible({one}, {other})")
            expect(manager.compatible(Mode[one], Mode[other]), answer == "y")


def stage1_combined() -> None:
    """Two modes combine into the weakest that covers both."""
    rows = "IS IX S SIX X", "IX IX SIX SIX X", "S SIX S SIX X", "SIX SIX SIX SIX X", "X X X X X"
    for one, row in zip(MODES, rows, strict=True):
        for other, answer in zip(MODES, row.split(), strict=True):
            given(f"combined({one}, {other})")
            expect_mode(manager.combined(Mode[one], Mode[other]), answer)


def stage2_grant_and_release() -> None:
    """A request waits until every holder that it conflicts with has gone."""
    script = Script("1 IS a, 2 S a, 3 S a, 2 X b", waiting="4 IX a, 5 S b")
    script.holds("1 IS a, 2 S a, 2 X b, 4 None a, 1 None b, 1 None c")
    script.call("release_all", 2)
    script.holds("2 None a, 2 None b, 3 S a, 4 None a, 5 S b")
    script.call("release_all", 3)
    script.holds("4 IX a")
    script.granted("4 IX a, 4 X c")
    script.call("release_all", 9)
    for resource in ("t", 7), ("t", "seven"):  # these two cannot be sorted
        expect(script.call("request", 0, resource, Mode.X), True, "a grant, so")
    script.call("release_all", 0)
    expect_mode(script.call("held", 0, ("t", 7)), "None")
    Script("6 X a")  # another lock manager knows nothing of this one's locks


def stage2_first_come_first_served() -> None:
    """Nobody passes a request that waits, and a release grants all that it can from the front."""
    script = Script("1 S a", waiting="5 X a, 4 S a, 3 S a, 2 IX a, 6 IS a")
    script.waiting("5 X a, 4 S a, 5 X a")  # to ask again changes nothing
    script.call("release_all", 1)
    script.holds("5 X a, 4 None a")
    script.call("release_all", 5)
    script.holds("5 None a, 4 S a, 3 S a, 2 None a, 6 None a")
    script.call("release_all", 4)
    script.call("release_all", 3)
    script.holds("4 None a, 2 IX a, 6 IS a")
    script.granted("7 IX a")
    Script("1 IX a", waiting="2 S a, 3 IS a")


def stage2_withdrawn_requests() -> None:
    """When a request is withdrawn, those behind it may go on."""
    for method, kept in ("cancel", "X"), ("release_all", "None"):
        script = Script("1 S a, 2 X b", waiting="2 X a, 3 S a")
        script.granted("2 S b")  # a transaction that waits may ask for what it holds
        script.call(method, 2)
        script.holds(f"3 S a, 2 None a, 2 {kept} b")
        for transaction in 1, 3:
            script.call("cancel", transaction)
            script.holds(f"{transaction} S a")
            script.call("release_all", transaction)
        script.holds("2 None a")
        script.granted("4 X a")


class Name:
    """Part of a resource's path, to which a weak reference can be made."""


def stage2_small_table() -> None:
    """A release visits only the transaction's own locks, and a resource that nobody uses is forgotten."""
    locks, name = manager.LockManager(), Name()
    given("2,000 transactions with a lock each, and release_all for one of them")
    for number in range(2000):
        locks.request(number, (number,), Mode.X)
    lines = work_of(partial(locks.release_all, 1000)).steps
    require(lines < 500, "fewer than 500 lines of Python to run", f"{lines:,}")

    given("X for 2001 on a new resource, S for 2002 on it, release_all for both, and then held for that resource")
    locks.request(2001, (name,), Mode.X)
    locks.request(2002, (name,), Mode.S)
    locks.release_all(2001)
    locks.release_all(2002)
    expect_mode(locks.held(2001, (name,)), "None")
    reference = weakref.ref(name)
    del name
    gc.collect()
    require(reference() is None, "no trace of the resource", "a lock manager that still refers to it")


def stage3_upgrade() -> None:
    """A holder gets the combined mode, and never waits for itself or gives anything up."""
    script = Script("1 S a, 1 X a, 1 S a, 1 S b, 1 IX b, 2 IS b", waiting="2 IX b")
    script.holds("1 X a, 1 SIX b, 2 IS b")
    script.granted("1 S b")
    script.call("cancel", 2)
    script.holds("2 IS b")
    script = Script("1 S a, 2 S a", waiting="1 IX a, 1 IX a")
    script.holds("1 S a")
    script.call("release_all", 2)
    script.holds("1 SIX a")
    script.call("release_all", 1)
    script.holds("1 None a")
    script.granted("3 X a")


def stage3_upgrades_go_first() -> None:
    """An upgrade passes the requests that wait. If it must wait too, it does so behind earlier upgrades only."""
    Script("1 S a", waiting="2 X a").granted("1 S a, 1 X a")
    Script("1 IS a, 2 IS a", waiting="1 X a").granted("2 S a")
    script = Script("1 S a, 2 S a", waiting="3 X a, 1 X a")
    script.call("release_all", 2)
    script.holds("1 X a, 3 None a")
    script = Script("1 SIX a, 2 IS a, 3 IS a", waiting="4 S a, 3 IX a, 2 S a")
    script.call("release_all", 1)
    script.holds("3 IX a, 2 IS a, 4 None a")
    script.call("release_all", 3)
    script.holds("2 S a, 4 S a")


def stage4_intention_locks() -> None:
    """Ancestors are locked from the top down, and nothing is locked below a request that waits."""
    script = Script()
    script.granted("1 S db/t/r1, 2 X db/t/r2, 3 S db/u", "lock")
    script.holds("1 IS db, 1 IS db/t, 1 S db/t/r1, 2 IX db, 2 IX db/t, 2 X db/t/r2, 3 IS db, 3 S db/u")
    script.waiting("4 X db/u/r1, 4 X db/u/r1", "lock")
    script.holds("4 IX db, 4 None db/u, 4 None db/u/r1")
    script.call("release_all", 3)
    script.holds("4 IX db/u, 4 None db/u/r1")
    script.granted("4 X db/u/r1", "lock")
    script.holds("4 X db/u/r1")
    script.waiting("5 S db/t, 6 X db", "lock")
    script.holds("5 IS db, 5 None db/t")


def stage4_covered_by_an_ancestor() -> None:
    """A lock on a table serves for its rows. To read it all and write one row takes SIX."""
    script = Script()
    script.granted("1 S db/t, 1 S db/t/r1, 1 X db/t/r2, 1 S db/t/r3", "lock")
    script.holds("1 IX db, 1 SIX db/t, 1 None db/t/r1, 1 X db/t/r2, 1 None db/t/r3")
    script.granted("2 S db/t/r1", "lock")
    script.waiting("3 S db/t/r2, 4 X db/t/r4", "lock")
    script = Script()
    script.granted("1 X db, 1 X db/t/r1, 1 S db/t/r2", "lock")
    script.holds("1 X db, 1 None db/t, 1 None db/t/r1, 1 None db/t/r2")


def stage5_wait_for_graph() -> None:
    """A request waits for the holders that it conflicts with, and for all the requests ahead of it."""
    script = Script("1 IS a, 2 S a, 3 S a", waiting="4 IX a, 5 IS a, 3 X a")
    script.has_edges({1: set(), 3: {1, 2}, 4: {2, 3}, 5: {3, 4}, 9: set()})
    script.call("release_all", 3)
    script.has_edges({3: set(), 4: {2}, 5: {4}})
    script.call("release_all", 2)
    script.has_edges({4: set(), 5: set()})


def stage5_deadlocks() -> None:
    """The youngest transaction of a cycle is the victim. One that only waits for the cycle is in no deadlock."""
    script = Script("1 X a, 2 X b, 3 X c, 1 X d", waiting="3 X a, 2 X c, 4 X d")
    script.has_victims({1: None, 2: None, 3: None, 4: None})
    script.waiting("1 X b")
    script.has_victims({1: 3, 2: 3, 3: 3, 4: None})
    script.call("cancel", 3)
    script.has_victims({1: None, 2: None})
    Script("1 S a, 2 S a, 3 S a", waiting="2 X a, 1 X a").has_victims({1: 2})  # two upgrades
    Script("1 S a, 2 X b", waiting="3 X a, 2 S a, 1 S b").has_victims({1: 3})  # one edge comes from a queue
    Script("2 S a, 3 S a, 4 X b, 4 X c", waiting="2 S b, 3 S c, 1 X a").has_victims({1: None})  # two paths, no cycle


def stage5_one_victim_is_enough() -> None:
    """If a request closes several cycles, the victim is on all of them."""
    Script("2 S a, 3 S a, 1 X b, 1 X c", waiting="2 S b, 3 S c, 1 X a").has_victims({1: 1})
    Script("3 S a, 4 S a, 2 X b, 2 X c, 1 X d", waiting="3 S b, 4 S c, 2 S d, 1 X a").has_victims({1: 2})


def stage5_many_cycles() -> None:
    """The search does not list the cycles, of which there are over 100,000 here."""
    locks, numbers = manager.LockManager(), range(1, 23)
    given("victim(0), where 0 waits for 1 and 2, they both wait for 3 and 4, and so on to 21 and 22, which wait for 0")
    locks.request(0, (11,), Mode.X)
    for number in numbers:
        locks.request(number, ((number - 1) // 2,), Mode.S)
    for number in numbers:
        locks.request(number, ((number + 1) // 2,), Mode.X)
    locks.request(0, (0,), Mode.X)
    lines = work_of(lambda: expect(locks.victim(0), 0)).steps
    require(lines < 1_000_000, "fewer than 1,000,000 lines of Python to run, with those of helpers", f"{lines:,}")


class Sessions:
    """Some sessions of one server, each with the setting on. They are numbered from 1."""

    def __init__(self, count: int) -> None:
        load_features()
        database = Database()
        self._connections = Connections(Session(database))
        for number in range(1, count + 1):
            self._connections.add(str(number), Session(database, options={"enable_two_phase_locking": "on"}))
        self.alone("CREATE TABLE t (id integer PRIMARY KEY, n integer)")
        self.reset()

    def alone(self, sql: str, name: str = "main") -> list[Any]:
        """Run some statements on this thread, and return the last one's rows."""
        rows = []
        for result in self._connections.sessions[name].run(sql):
            rows = [row for batch in result for row in batch.column(0).to_list()]
        return rows

    def reset(self) -> None:
        self.alone("DELETE FROM t; INSERT INTO t VALUES (1, 10), (2, 20)")
        self.answers: dict[int, list[object]] = {}
        """For each session, the rows of each statement that has ended, or "deadlock"."""

    def table(self) -> list[Any]:
        return self.alone("SELECT id || ': ' || n FROM t ORDER BY id")

    @property
    def waiting(self) -> list[int]:
        return sorted(map(int, self._connections.tasks))

    def send(self, number: int, sql: str) -> None:
        """Start a statement, and let all the sessions run until each has finished or waits."""
        connections = self._connections
        name: str | None = str(number)
        work = partial(self._answer, number, sql)
        connections.tasks[str(number)] = Task(connections.sessions[str(number)], sql, work)
        while name:
            task = connections.tasks[name]
            task.advance()
            if task.outcome:
                del connections.tasks[name]
            if isinstance(task.outcome, BaseException):
                raise task.outcome
            name = connections.next_ready()

    def _answer(self, number: int, sql: str) -> Any:
        answer: object
        try:
            answer = self.alone(sql, str(number))
        except SqlError as error:
            if error.state is not SqlState.DEADLOCK_DETECTED:
                raise
            answer = "deadlock"
        self.answers.setdefault(number, []).append(answer)
        return lambda: None  # a task ends with a function that prints its result

    def play(self, transactions: Sequence[Sequence[str]], schedule: Sequence[int]) -> str:
        """Return "allowed", "blocked" or "aborted". A session that waits has its turns put off until it can go on."""
        self.reset()
        unsent = {number: list(statements) for number, statements in enumerate(transactions, 1)}
        for number in unsent:
            self.alone("BEGIN", str(number))
        turns, outcome = list(schedule), "allowed"
        while turns:
            ready = [number for number in turns if number not in self.waiting]
            require(ready, "every transaction to end", f"the sessions {self.waiting}, waiting for ever")
            number = ready[0]
            turns.remove(number)
            sql = unsent[number].pop(0)
            if sql == "COMMIT" or number not in self.aborted:
                self.send(number, sql)
            if self.waiting:
                outcome = "blocked"
        require(not self.waiting, "every transaction to end", f"the sessions {self.waiting}, waiting for ever")
        return "aborted" if self.aborted else outcome

    @property
    def aborted(self) -> list[int]:
        return [number for number, answers in self.answers.items() if "deadlock" in answers]


def schedules(first: int, second: int) -> Iterator[list[int]]:
    """Yield each way to interleave the statements of two transactions, as the number of the session at each turn."""
    for places in combinations(range(first + second), first):
        yield [1 if place in places else 2 for place in range(first + second)]


def check_schedules(first: list[str], second: list[str], **wanted: int) -> None:
    """Play every schedule. Those transactions that commit must read and leave the same as in some serial order."""
    sessions, transactions = Sessions(2), [[*first, "COMMIT"], [*second, "COMMIT"]]
    setting = f"t has (id, n) = (1, 10) and (2, 20)\nT1: {'; '.join(transactions[0])}\nT2: {'; '.join(transactions[1])}"
    given(f"{setting}\neach alone, and one after the other")
    serial = []
    for order in [*permutations([1, 2]), (1,), (2,)]:
        sessions.reset()
        answers: dict[int, list[object]] = {}
        for number in order:
            answers[number] = [sessions.alone(sql) for sql in transactions[number - 1][:-1]]
        serial.append((answers, sessions.table()))

    counts = Counter[str]()
    for schedule in schedules(*map(len, transactions)):
        given(f"{setting}\nthe turns {schedule}")
        counts[sessions.play(transactions, schedule)] += 1
        answers = {number: each[:-1] for number, each in sessions.answers.items() if number not in sessions.aborted}
        got = answers, sessions.table()
        require(got in serial, f"the answers and table of a serial order: {serial[0]} or {serial[1]}", str(got))
        youngest = 3 - schedule[0]
        require(sessions.aborted in ([], [youngest]), f"no victim but T{youngest}", f"the victims {sessions.aborted}")
    given(f"{setting}\nall {counts.total()} schedules")
    expect({outcome: counts[outcome] for outcome in wanted}, wanted)


def read(key: int) -> str:
    return f"SELECT n FROM t WHERE id = {key}"


def write(key: int, value: str) -> str:
    return f"UPDATE t SET n = {value} WHERE id = {key}"


def stage6_rows() -> None:
    """Transactions on different rows never wait. On one row they take turns, and no update is lost."""
    check_schedules([read(1), write(1, "11")], [write(2, "21")], allowed=10, blocked=0, aborted=0)
    check_schedules([write(1, "n + 1"), read(1)], [write(1, "n * 2")], allowed=2, blocked=8, aborted=0)
    check_schedules([read(1), write(1, "11")], [read(1), write(1, "12")], allowed=2, blocked=6, aborted=12)


def stage6_write_skew_and_phantoms() -> None:
    """Neither write skew nor a phantom gets through, whether a table was scanned or a missing key was looked up."""
    total = "SELECT sum(n) FROM t"
    check_schedules([total, write(1, "0")], [total, write(2, "0")], allowed=2, blocked=6, aborted=12)
    check_schedules([total, total], ["INSERT INTO t VALUES (3, 30)"], allowed=2, blocked=8, aborted=0)
    check_schedules([read(3), read(3)], ["INSERT INTO t VALUES (3, 30)"], allowed=2, blocked=8, aborted=0)


def stage6_three_sessions() -> None:
    """The oldest of three transactions closes a cycle. The youngest is aborted, and the others finish."""
    sessions = Sessions(3)
    transactions = [[write(own, "n + 1"), write(other, "n + 1"), "COMMIT"] for own, other in pairwise([1, 2, 3, 1])]
    schedule = [1, 2, 3, 3, 2, 1, 1, 2, 3]
    listed = "\n".join(f"T{number}: {'; '.join(each)}" for number, each in enumerate(transactions, 1))
    given(f"t has (id, n) = (1, 10) and (2, 20)\n{listed}\nthe turns {schedule}")
    sessions.play(transactions, schedule)
    expect(sessions.aborted, [3], "the victims")
    expect(sessions.table(), ["1: 11", "2: 22"], "the table")
