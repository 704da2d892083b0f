"""`%%minidb`, in a real Jupyter kernel."""

import subprocess
import sys
from xml.etree import ElementTree

import nbclient
import nbformat
import pytest

ODD = "<b>&\x1b\uffff</text>"
CELLS = {
    "load": "%load_ext minidb",
    "demo": "%%minidb --demo\nSELECT title FROM course WHERE code = 'CS340';\n\\export first.csv\n\\import first.csv",
    "odd": f"""%%minidb
        CREATE TABLE odd ("<b>&" text PRIMARY KEY); INSERT INTO odd VALUES ('{ODD}');
        \\page odd
        \\index odd
        \\plan ANALYZE SELECT * FROM odd WHERE "<b>&" <> '{ODD}'
    """,
    "split": """%%minidb
        CREATE TABLE t (n int) WITH (page_rows = 4); CREATE INDEX ON t (n) WITH (fanout = 4);
        INSERT INTO t SELECT generate_series(101, 112);
        \\index t
        \\page t
    """,
    "wide": "%%minidb\nCREATE INDEX by_code ON course (code) WITH (fanout = 4);\n\\index by_code",
    "begin": "%%minidb\nBEGIN; DELETE FROM t WHERE n = 101;",
    "wait": "%%minidb\n\\session b\nDELETE FROM t;\n\\locks\n\\session main\nCOMMIT;",
    "error": "%%minidb\nSELECT nmae FROM student;\nSELECT 'not reached';",
    "connect": "import minidb; db = minidb.connect('own.db', autocommit=True)",
    "shared": "%%minidb db\nCREATE TABLE own (n int); COPY own FROM stdin;\n7\n\\.\nCOPY own TO stdout;",
    "log": "%%minidb\n\\wal\n\\crash",
    "read": "db.execute('TABLE own').fetchall()",
    "misuse": "%%minidb nothing\nSELECT 1",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    nbclient.execute(notebook, cwd=str(tmp_path_factory.mktemp("notebook")), allow_errors=True)
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


def printed(outputs):
    return "".join(output.get("text", "") for output in outputs)


def pictures(outputs):
    """The texts of each SVG, which must be well-formed and hold nothing but shapes and text."""
    found = []
    for output in outputs:
        if svg := output.get("data", {}).get("image/svg+xml"):
            root = ElementTree.fromstring(svg)
            assert {each.tag.partition("}")[2] for each in root.iter()} <= {"svg", "g", "rect", "path", "text"}
            found.append(list(root.itertext()))
    return found


def test_a_cell_shows_tables_and_runs_commands(outputs):
    assert ">Databases<" in outputs["demo"][0].data["text/html"]
    assert "Imported 1 row into first." in printed(outputs["demo"])


def test_names_and_values_stay_text(outputs):
    page, index, plan = map(" ".join, pictures(outputs["odd"]))
    assert "<b>&\\x1b?</text>" in page
    assert "<b>&\\x1b?</text>" in index
    assert "<b>&" in plan
    assert "actual 0" in plan


def test_small_structures_are_drawn_whole(outputs):
    for texts in pictures(outputs["split"]):
        assert set(texts) >= set(map(str, range(101, 113)))


def test_a_tree_of_longer_keys_still_fits_the_page(outputs):
    assert "CS340" in pictures(outputs["wide"])[0]
    assert float(ElementTree.fromstring(outputs["wide"][-1].data["image/svg+xml"]).get("width")) < 900


def test_sessions_last_from_cell_to_cell(outputs):
    assert "b waits for main." in pictures(outputs["wait"])[0]
    assert "DELETE 11" in printed(outputs["wait"])


def test_an_error_points_at_its_place_and_fails_the_cell(outputs):
    assert [output.output_type for output in outputs["error"] if output.output_type != "stream"] == ["error"]
    assert "LINE 1: SELECT nmae" in printed(outputs["error"])
    assert "name of a variable" in printed(outputs["misuse"])


def test_a_cell_can_use_the_database_of_a_connection(outputs):
    assert "COPY 1\n7\n" in printed(outputs["shared"])
    assert "own (0,1): 7" in pictures(outputs["log"])[0]
    assert "0A000" in printed(outputs["log"])
    assert outputs["read"][0].data["text/plain"] == "[(7,)]"


def test_importing_minidb_imports_none_of_this():
    check = "import sys, minidb; assert not {'IPython', 'sqlalchemy', 'numpy', 'minidb.tools'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
