"""The parser sorts statements as PostgreSQL does: those it accepts, those that minidb lacks, and those that are wrong.

The files in `statements` hold one case a line.
"""

from pathlib import Path

import psycopg
import pytest

from minidb.kernel.errors import SqlError
from minidb.kernel.parser.keywords import KEYWORDS, quote_identifier
from minidb.kernel.parser.parser import parse

FAILING_FIRST = "SELECT 1 / 0; "
"""PostgreSQL parses a whole string before it runs any of it, so what follows this is parsed and never run."""


def cases(name):
    return Path(__file__).with_name("statements").joinpath(f"{name}.sql").read_text(encoding="utf-8").splitlines()


def our_error(sql):
    try:
        parse(sql)
    except SqlError as error:
        return error
    return None


def their_error(postgres, sql):
    with pytest.raises(psycopg.Error) as raised:
        postgres.execute(FAILING_FIRST + sql)
    return None if raised.value.sqlstate == "22012" else raised.value.diag


@pytest.mark.parametrize(("name", "state"), [("accepted", None), ("lacking", "0A000"), ("wrong", "42601")])
def test_each_statement_gets_its_state(name, state):
    errors = {sql: our_error(sql) for sql in cases(name)}
    assert {sql: error for sql, error in errors.items() if (error and error.state) != state} == {}
    assert all(0 <= error.span.start <= error.span.end <= len(sql) for sql, error in errors.items() if error)


def test_postgres_parses_what_is_accepted_or_lacking(postgres):
    assert [sql for sql in cases("accepted") + cases("lacking") if their_error(postgres, sql)] == []


def test_syntax_errors_have_the_words_and_places_of_postgres(postgres):
    differences = {}
    for sql in cases("wrong"):
        ours, theirs = our_error(sql), their_error(postgres, sql)
        assert theirs and theirs.sqlstate == "42601", sql
        if theirs.message_primary.startswith(("syntax error", "unterminated")):
            expected = (theirs.message_primary, int(theirs.statement_position) - 1 - len(FAILING_FIRST))
            if not ours or (ours.message, ours.span.start) != expected:
                differences[sql] = (ours, expected)
    assert differences == {}


@pytest.mark.parametrize(
    "template",
    [
        "select {}, 1 from t",
        "select 1 {}, 2 as {}",
        "select {}(1)",
        "select {}.{} from {} {}",
        "select 1 from t where {} = 1 group by {} order by {}",
        "create table {} ({} int)",
        "insert into {} ({}) values (1)",
        "update {} set {} = 1",
        "set {} = {}",
        "select 1::{}",
        "with {} as (select) select from {} join {} using ({})",
        "select f() over {}, f() over (order by {} rows between {} preceding and 1 following)",
        "create index {} on {} ({})",
        "alter table {} add {} int, drop {}, alter {} type int",
    ],
)
def test_every_keyword_may_stand_where_postgres_lets_it(postgres, template):
    differences = []
    for (word,) in postgres.execute("SELECT word FROM pg_get_keywords()").fetchall():
        sql = template.replace("{}", word)
        ours, theirs = our_error(sql), their_error(postgres, sql)
        if bool(ours) != bool(theirs) and not (ours and ours.state == "0A000"):
            differences.append(sql)
    assert differences == []


def test_keywords_are_quoted_as_postgres_quotes_them(postgres):
    quoted = dict(postgres.execute("SELECT word, quote_ident(word) FROM pg_get_keywords()").fetchall())
    assert {word.lower() for word in KEYWORDS} <= quoted.keys()
    assert {word: quote_identifier(word) for word in quoted} == quoted
