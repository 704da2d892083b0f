"""32 clients move money between accounts, while workers are killed and connections dropped.

Each transfer also writes a line in a ledger. Afterward the ledger must hold every transfer whose COMMIT was answered
and none whose COMMIT was never sent, and must explain every balance. STRESS_SECONDS sets the time for each level.
"""

import os
import random
import signal
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count

import psycopg
import pytest
from psycopg.errors import DeadlockDetected, SerializationFailure

CLIENTS, ACCOUNTS, OPENING_BALANCE = 32, 50, 1000
SECONDS = float(os.environ.get("STRESS_SECONDS", 1))
WORKER_LOST = "58000"


class Bank:
    def __init__(self, connect, level):
        self.connect, self.level = connect, level
        self.closing = threading.Event()
        self.numbers = count()
        self.committed, self.in_doubt, self.events = set(), set(), []

    def teller(self, seed):
        dice = random.Random(seed)
        while not self.closing.is_set():
            with closing(self.connect()) as client:
                while not self.closing.is_set() and not client.closed:
                    self.transfer(client, dice)

    def transfer(self, client, dice):
        number, amount, (source, target) = next(self.numbers), dice.randint(1, 99), dice.sample(range(ACCOUNTS), 2)
        steps = [
            f"BEGIN ISOLATION LEVEL {self.level}",
            f"UPDATE account SET balance = balance - {amount} WHERE id = {source}",
            f"UPDATE account SET balance = balance + {amount} WHERE id = {target}",
            f"INSERT INTO ledger VALUES ({number}, {source}, {target}, {amount})",
            "COMMIT",
        ]
        fatal_step = dice.choice(steps) if dice.random() < 0.1 else None
        while not self.closing.is_set():
            try:
                for step in steps:
                    if step == fatal_step:
                        return self.vanish(client, step, number)
                    client.execute(step)
                return self.committed.add(number)
            except (SerializationFailure, DeadlockDetected) as error:
                self.events.append(error.sqlstate)
                client.execute("ROLLBACK")
        return None

    def vanish(self, client, step, number):
        """Send a statement, and hang up with no goodbye."""
        if step == "COMMIT":
            self.in_doubt.add(number)
        client.pgconn.send_query(step.encode())
        with socket.socket(fileno=os.dup(client.fileno())) as line:
            line.shutdown(socket.SHUT_RDWR)
        client.close()
        self.events.append("dropped")

    def auditor(self):
        client = self.connect(options="-c debug_parallel_query=on")
        while not self.closing.is_set():
            try:
                totals = client.execute("SELECT count(*), sum(balance) FROM account").fetchone()
                assert totals == (ACCOUNTS, ACCOUNTS * OPENING_BALANCE)
                self.events.append("audited")
            except psycopg.Error as error:
                assert error.sqlstate == WORKER_LOST
                self.events.append(WORKER_LOST)

    def saboteur(self, workers):
        dice = random.Random(0)
        while not self.closing.wait(dice.uniform(0.1, 0.6)):
            if "audited" in self.events[-50:]:  # or no worker might live long enough to finish starting
                with workers._lock, suppress(IndexError):
                    dice.choice(list(workers._busy)).process.send_signal(dice.choice([signal.SIGKILL, signal.SIGSTOP]))
                    self.events.append("killed")


@pytest.mark.timeout(SECONDS + 120)
@pytest.mark.parametrize("level", ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
def test_money_is_neither_made_nor_lost(database, connect, client, level):
    client.execute(f"""
        CREATE TABLE account (id int PRIMARY KEY, balance int NOT NULL);
        CREATE TABLE ledger (number int PRIMARY KEY, source int, target int, amount int);
        INSERT INTO account SELECT id, {OPENING_BALANCE} FROM generate_series(0, {ACCOUNTS - 1}) id
    """)
    bank = Bank(connect, level)
    with ThreadPoolExecutor(CLIENTS + 3) as threads:
        jobs = [threads.submit(bank.teller, seed) for seed in range(CLIENTS)]
        jobs += [threads.submit(bank.auditor), threads.submit(bank.auditor)]
        jobs += [threads.submit(bank.saboteur, database.workers)]
        try:
            start = time.monotonic()
            while not any(job.done() for job in jobs):
                has_seen_all = bank.committed and {"dropped", "audited", "killed"} <= set(bank.events)
                if has_seen_all and time.monotonic() > start + SECONDS:
                    break
                time.sleep(0.1)
        finally:
            bank.closing.set()
    for job in jobs:
        job.result()
    print(f"{len(bank.committed)} committed, {len(bank.in_doubt)} in doubt, {dict(Counter(bank.events))}")

    client.execute("SET statement_timeout = '30s'; UPDATE account SET balance = balance")  # no lock was left behind
    ledger = client.execute("SELECT * FROM ledger").fetchall()
    numbers = [number for number, *_ in ledger]
    assert len(numbers) == len(set(numbers))
    assert bank.committed <= set(numbers) <= bank.committed | bank.in_doubt
    balances = dict.fromkeys(range(ACCOUNTS), OPENING_BALANCE)
    for _, source, target, amount in ledger:
        balances[source] -= amount
        balances[target] += amount
    assert client.execute("SELECT * FROM account ORDER BY id").fetchall() == list(balances.items())
    for account, balance in balances.items():  # through the index
        assert client.execute("SELECT balance FROM account WHERE id = %s", [account]).fetchall() == [(balance,)]
