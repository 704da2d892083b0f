import pytest

pytest.register_assert_rewrite("tests.tools.dump.systems")  # here, since tests in other folders import it too
