"""Gradescope's results, and the table of a class."""

import csv
import json

from examples.marks import Mark, readable, write_results, write_table

MARKS = [Mark("1", "Joins", 0.1, 0.1), Mark("2", "Groups", 0.2, 0.2), Mark("3", "NULL", 0, 2, "A row is missing.")]


def test_results_have_the_total_and_each_mark(tmp_path):
    write_results(tmp_path / "results.json", MARKS)
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["score"], results["output"], len(results["tests"])) == (0.3, "Score: 0.3/2.3", 3)
    assert results["tests"][2] == {
        "number": "3",
        "name": "NULL",
        "score": 0,
        "max_score": 2,
        "output": "A row is missing.",
        "visibility": "visible",
    }


def test_results_replace_a_symbolic_link_and_not_its_target(tmp_path):
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "results.json").symlink_to(tmp_path / "notes")
    write_results(tmp_path / "results.json", MARKS)
    assert (tmp_path / "notes").read_text() == "mine"


def test_names_stay_text_in_the_table(tmp_path):
    write_table(tmp_path / "marks.csv", dict.fromkeys(['Öberg, "Åsa"', "=1+1", "caf\udce9"], MARKS))
    with open(tmp_path / "marks.csv", encoding="utf-8-sig", newline="") as file:
        headings, *rows = csv.reader(file)
    assert headings == ["student", "score", "out of", "1 Joins", "2 Groups", "3 NULL"]
    assert [row[0] for row in rows] == ['Öberg, "Åsa"', "'=1+1", "caf\ufffd"]
    assert rows[0][1:] == ["0.3", "2.3", "0.1", "0.2", "0"]


def test_feedback_is_cut_short_and_cannot_command_a_terminal():
    assert readable("a\tb\x1b[2J\r\n0123456789\nthird", most_lines=2, width=8) == "a\tb?[2J?\n01234567..."
