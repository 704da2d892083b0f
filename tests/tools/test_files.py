import os
import threading

import pytest

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser.parser import parse
from minidb.tools.files import PIECE_BYTES, decode_script, read_file, write_file


def failing_rows():
    yield b"first\n"
    raise SqlError(SqlState.DIVISION_BY_ZERO, "division by zero")


def test_a_large_file_in_the_home_folder_comes_back_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    data = os.urandom(PIECE_BYTES * 2 + 1)
    write_file("~/data", [data[:5], data[5:]])
    assert (tmp_path / "data").read_bytes() == b"".join(read_file("~/data")) == data


def test_a_failed_write_leaves_things_as_they_were(tmp_path):
    (tmp_path / "old").write_text("precious")
    for name in ("old", "new"):
        with pytest.raises(SqlError, match="division by zero"):
            write_file(str(tmp_path / name), failing_rows())
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "precious"}


def test_replacing_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    write_file(str(link), [b"new"])
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_pipe_is_written_in_place(tmp_path):
    pipe = str(tmp_path / "pipe")
    os.mkfifo(pipe)
    writer = threading.Thread(target=write_file, args=(pipe, [b"a", b"b"]))
    writer.start()
    assert b"".join(read_file(pipe)) == b"ab"
    writer.join()


def test_redirected_standard_output_keeps_what_is_around_the_copy(capfd):
    os.write(1, b"before ")
    write_file("/dev/stdout", [b"rows"])
    os.write(1, b" after")
    assert capfd.readouterr().out == "before rows after"


@pytest.mark.parametrize(
    ("path", "state"),
    [("no/such", "58P01"), ("", "58P01"), ("a\0b", "58P01"), ("\ud800", "58P01"), (".", "42809"), ("x" * 999, "58030")],
    ids=["missing", "empty", "zero byte", "unspellable", "folder", "too long"],
)
def test_bad_paths(path, state, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for use in (lambda: list(read_file(path)), lambda: write_file(path, [b"x"])):
        with pytest.raises(SqlError, match="could not open file") as caught:
            use()
        assert caught.value.state == state


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_scripts_as_editors_save_them(encoding, newline):
    script = "SELECT 'ř\nå';\n"
    assert decode_script(script.replace("\n", newline).encode(encoding), "s.sql") == script


def test_a_carriage_return_inside_a_dumped_value_is_data():
    assert decode_script(b"SELECT 'a\r\nb';\n", "s.sql") == "SELECT 'a\r\nb';\n"


@pytest.mark.parametrize(
    ("data", "found", "line"),
    [(b"\xef\xbb\xbf--\n\n'\xe5'", "0xe5", 3), ("--\n".encode("utf-16-le"), "0x00", 1), (b"\xff\xfe\n\0a", "0x61", 2)],
)
def test_other_encodings_are_refused_by_line_and_bytes(data, found, line):
    with pytest.raises(SqlError, match=found) as caught:
        decode_script(data, "s.sql")
    assert caught.value.context == f"s.sql, line {line}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_script_loads_in_any_marked_encoding(encoding):
    assert decode_script("SELECT\r\n'å'".encode(encoding), "a.sql") == "SELECT\n'å'"


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("SELECT ‘a b’", "‘ is a curly quote"),
        ("SELECT 'a’", "’ is a curly quote"),
        ("SELECT 1 AS \u201ea\u201c", "\u201e is a curly quote"),
        ("SELECT\u00a01", "no-break space"),
    ],
)
def test_a_word_processors_marks_are_named(sql, named):
    with pytest.raises(SqlError) as caught:
        parse(sql)
    assert named in caught.value.hint
    assert parse("SELECT 'it’s'")
