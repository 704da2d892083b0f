"""When a test or an example in the docs is skipped. In CI a skip is a failure.

Language collations are used all over the tests. Where ICU is not installed, a test that stops at one is skipped.
"""

import os
from importlib.util import find_spec

import pytest

NO_ICU = ("need ICU, which is not installed", "No module named 'icu'")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return with_rules_for_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return with_rules_for_skips((yield))


def with_rules_for_skips(report):
    if os.environ.get("CI"):
        if report.skipped:
            report.outcome = "failed"
    elif report.failed and not find_spec("icu") and any(sign in report.longreprtext for sign in NO_ICU):
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, "needs ICU")
    return report
