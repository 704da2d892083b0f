"""The cases of failing.json for MySQL's port. Each must give MariaDB's answer, or be refused as unsupported."""

import pymysql
from pymysql.constants import ER

from tests.corpus.test_failing import as_texts, cases


@cases(for_mysql=True)
def test_case(case, run):
    try:
        for statement in case["setup"]:
            run(statement)
        outcome = as_texts(run(case["query"]))
    except pymysql.Error as error:
        outcome = error.args[0]
    assert outcome in (as_texts(case["expected_rows"]), ER.NOT_SUPPORTED_YET)
