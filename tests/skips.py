"""When a test or an example in the docs is skipped. In CI a skip is a failure.

Language collations are used all over the tests. Where ICU is not installed, a test that fails after asking for it is
skipped.
"""

import os
import sys
from importlib.util import find_spec

import pytest

HAS_ICU = find_spec("icu") is not None


class MissingIcu:
    """Python asks this finder last, so it hears only of the modules that are not installed."""

    was_wanted = False

    @classmethod
    def find_spec(cls, name, *_):
        cls.was_wanted |= name == "icu"


if not HAS_ICU:
    sys.meta_path.append(MissingIcu)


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
    elif report.failed and not HAS_ICU:
        is_in_output = "need ICU, which is not installed" in report.longreprtext  # another process may have asked
        if MissingIcu.was_wanted or is_in_output:
            report.outcome, report.longrepr = "skipped", (report.fspath, 0, "needs ICU")
    MissingIcu.was_wanted = False
    return report
