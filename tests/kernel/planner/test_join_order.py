import math
import random
import re

import pytest

from minidb.kernel.planner import join_order

JOIN = "SELECT count(*), sum(price) FROM shop JOIN item ON item.shop = shop.id AND shop.id < 5"
METHODS = r"Hash (?:\w+ )?Join|Index Nested Loop|Nested Loop"


@pytest.fixture
def shops(db):
    db.execute("""
        CREATE TABLE shop (id int PRIMARY KEY);
        CREATE TABLE item (shop int, price int);
        INSERT INTO shop SELECT generate_series(1, 200);
        INSERT INTO item SELECT n % 1000, n FROM generate_series(1, 50000) AS n;
        CREATE INDEX ON item (shop)
    """)
    return db


@pytest.mark.parametrize(
    ("switches", "method"),
    [
        ([], "Index Nested Loop"),
        (["nestloop"], "Hash Join"),
        (["indexscan"], "Hash Join"),
        (["indexscan", "hashjoin"], "Nested Loop"),
    ],
)
def test_a_switch_changes_the_method_and_not_the_rows(shops, plan_of, switches, method):
    for switch in switches:
        shops.execute(f"SET enable_{switch} = off")
    prices = [n for n in range(1, 50001) if 1 <= n % 1000 < 5]
    assert re.findall(METHODS, plan_of(JOIN)) == [method]
    assert shops.execute(JOIN).fetchall() == [(len(prices), sum(prices))]


def test_a_method_that_is_off_is_used_when_nothing_else_can_be(shops, plan_of):
    shops.execute("SET enable_nestloop = off")
    assert re.findall(METHODS, plan_of("SELECT count(*) FROM shop a, shop b WHERE a.id < b.id")) == ["Nested Loop"]


def test_the_order_does_not_follow_the_text(shops, plan_of):
    """As written, the first join would make 2.5 million rows."""
    plan = plan_of("SELECT count(*) FROM item a, item b, shop WHERE a.shop = b.shop AND b.shop = id AND id % 200 = 7")
    assert max(map(int, re.findall(rf"(?:{METHODS}) .*actual .*rows=(\d+)", plan))) == 50 * 50


@pytest.mark.parametrize("shape", ["chain", "star", "clique"])
def test_64_tables_are_joined_after_costing_few_orders(db, monkeypatch, shape):
    numbers = list(range(64))
    for number in numbers:
        db.execute(f"CREATE TABLE t{number} AS SELECT n AS a FROM generate_series(1, {10 + number}) AS n")
    pairs = {
        "chain": [(number - 1, number) for number in numbers[1:]],
        "star": [(0, number) for number in numbers[1:]],
        "clique": [(left, right) for right in numbers for left in range(right)],
    }[shape]
    random.Random(0).shuffle(numbers)
    costed = []
    never_chosen = join_order.JoinMethod(lambda *sizes: costed.append(sizes) or math.inf, None)
    monkeypatch.setattr(join_order, "JOIN_METHODS", [*join_order.JOIN_METHODS, never_chosen])
    tables = ", ".join(f"t{number}" for number in numbers)
    conditions = " AND ".join(f"t{left}.a = t{right}.a" for left, right in pairs)
    assert db.execute(f"SELECT count(*), sum(t63.a) FROM {tables} WHERE {conditions}").fetchall() == [(10, 55)]
    assert 63 <= len(costed) <= 2 * join_order.EFFORT
