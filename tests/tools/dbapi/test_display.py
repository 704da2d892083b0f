"""Results in Jupyter."""

import nbclient
import nbformat

QUERY = """SELECT n, '<script>$x$' || chr(27) AS "<b>", NULL AS nothing FROM generate_series(1, 20000) n"""


def test_a_notebook_shows_the_first_rows_as_text_and_never_as_markup():
    cells = [f"import minidb; cursor = minidb.connect().execute({QUERY!r}); cursor", "len(cursor.fetchall())", "cursor"]
    notebook = nbclient.execute(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))))
    table, count, used = (cell.outputs[0].data for cell in notebook.cells)
    html = table["text/html"]
    assert html.count("&lt;script&gt;$x$\\x1b</pre>") == html.count(">NULL<") == 50
    assert "&lt;b&gt;" in html
    assert table["text/plain"].endswith(" 50 | <script>$x$\\x1b | NULL\n(the first 50 of 20000 rows)")
    assert count == {"text/plain": "20000"}
    assert "text/html" not in used
