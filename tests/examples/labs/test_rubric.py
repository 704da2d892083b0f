"""Reading an instructor's weights and private checks."""

import pytest

from examples.labs.markers import LabError
from examples.labs.rubric import checks_of


@pytest.mark.parametrize(
    "data",
    [
        b"1.1 = 0.5\n2.2 = 3\n",
        b"# Search\r\n1.1\t.5  # easy\r\n\r\n 2.2: 3.0",
        "1.1,0.5\r\n2.2;3\r\n".encode("utf-8-sig"),
        b'"1.1","0.5",\n,,\n#1.2,7\n2.2,3,\n',
        "1.1=0.5\r\n2.2\xa03\r\n".encode("utf-16"),
    ],
)
def test_weights_as_people_save_them(data, tmp_path):
    (weights := tmp_path / "weights.txt").write_bytes(data)
    assert [check.points for check in checks_of("btree", weights=weights)] == [0.5, 1, 1, 1, 3, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"1.1 = 2\n1.2 = 1,5", "line 2: write a check's number and its points"),
        (b"1.1,2\n#REF!,3", "line 2: write"),
        (b"1.1 = -1", "line 1: write"),
        (b"1.1 = nan", "line 1: write"),
        (b"1.4 = 2", "there is no check 1.4. The checks are 1.1, 1.2, 1.3, 2.1"),
        (b"1.1 = 2\n1.1 = 3", "line 2: check 1.1 has its points already"),
        (b"# later", "has no weights"),
        (b"1.1 = 2 # \xe5", "not a text file in UTF-8"),
    ],
)
def test_weights_that_are_unclear_are_refused(data, complaint, tmp_path):
    (weights := tmp_path / "weights.txt").write_bytes(data)
    with pytest.raises(LabError, match=complaint):
        checks_of("btree", weights=weights)


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("def test_it(): ...", "has no checks"),
        ("def stage1_it(:", "is not Python.*line 1"),
        ("def stage1_it(): ...\ndef stage1_it(): ...", "line 2: an earlier check is named stage1_it"),
    ],
)
def test_private_checks_that_would_not_run_are_refused(code, complaint, tmp_path):
    (private := tmp_path / "private.py").write_text(code)
    with pytest.raises(LabError, match=complaint):
        checks_of("btree", private)
