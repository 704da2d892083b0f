"""The cases of failing.json for MySQL's port. Each must give MariaDB's answer."""

from tests.corpus.test_failing import as_texts, cases


@cases(for_mysql=True)
def test_case(case, run):
    for statement in case["setup"]:
        run(statement)
    assert as_texts(run(case["query"])) == as_texts(case["expected_rows"])
