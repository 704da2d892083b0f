"""The playground's Python, without a browser: how two sessions take turns, and what is saved."""

import json
from base64 import b64decode

import pytest

from examples.playground.build import BuildError, build
from examples.playground.engine.playground import Playground


class FakePage:
    """It sends scripts one after another, and keeps what it is told."""

    can_interrupt = True

    def __init__(self, folder, files=()):
        self.files, self.printed, self.requests = dict(files), [], []
        folder.mkdir()
        for name, data in self.files.items():
            if data:
                (folder / name).write_bytes(data)
        self.playground = Playground(self, str(folder), wants_sample=False)

    def run(self, *scripts):
        """Each script starts with its session, as in "A: BEGIN". Return the tags, rows and errors, in their order."""
        self.printed = []
        self.requests = [{"method": "run", "arguments": {"session": each[0], "sql": each[2:]}} for each in scripts]
        while request := self.receive(0):
            self.playground.handle(request)
        return self.printed

    def receive(self, seconds):
        return json.dumps(self.requests.pop(0)) if self.requests else None

    def is_stopping(self, session):
        return False

    def send(self, message):
        match json.loads(message):
            case {"event": "save", "pieces": pieces}:
                for piece in pieces:
                    old = self.files[piece["file"]] if piece["position"] else b""
                    assert len(old) == piece["position"]
                    self.files[piece["file"]] = old + b64decode(piece["base64"])
            case {"session": session, "output": {"kind": "tag" | "error", "text": text}}:
                self.printed.append(f"{session}: {text.partition(':')[0]}")
            case {"output": {"rows": rows}}:
                self.printed.append(rows)
            case {"event": "answer", "error": str(error)}:
                self.printed.append(error)


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # so that the playground's own change of folder is undone
    page = FakePage(tmp_path / "first")
    page.run("A: CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
    return page


def test_a_woken_session_goes_on_before_the_next_statement_of_the_other(page):
    page.run("B: BEGIN; UPDATE t SET a = a + 1")
    printed = page.run("A: UPDATE t SET a = a * 10", "A: SELECT 1", "B: COMMIT; UPDATE t SET a = a + 1; TABLE t")
    refusal = "Session A has not finished its last statement."
    assert printed == [refusal, "B: COMMIT", "A: UPDATE 1", "B: UPDATE 1", [["21"]], "B: SELECT 1"]


def test_a_wait_times_out(page):
    page.run("B: BEGIN; DELETE FROM t")
    assert page.run("A: SET lock_timeout = 1; DELETE FROM t") == ["A: SET", "A: ERROR 55P03"]


def test_there_is_no_crash_under_a_waiting_statement(page):
    page.run("B: BEGIN; DELETE FROM t")
    printed = page.run("A: DELETE FROM t", "B: \\crash", "B: ROLLBACK")
    assert printed == ["B: ERROR 55006", "B: ROLLBACK", "A: DELETE 1"]


@pytest.mark.parametrize("event", ["SELECT", "CHECKPOINT", "\\crash", "CHECKPOINT;\n\\crash"])
def test_the_saved_pieces_recover_every_commit(page, tmp_path, event):
    page.run(f"A: {event}")
    for total in 1, 2, 3:
        page = FakePage(tmp_path / f"reload {total}", page.files)
        assert page.run("B: SELECT sum(a) FROM t")[0] == [[str(total)]]
        page.run(f"A: {event}", "B: INSERT INTO t VALUES (1)", "B: BEGIN; INSERT INTO t VALUES (100)")


def test_the_build_overwrites_no_other_folder(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(BuildError, match="has other files"):
        build(tmp_path)
