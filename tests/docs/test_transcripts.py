import pytest

from tests.docs.transcripts import BLOCK, DOCS, PAGES, replayed

RIGHT = r"""```transcript
minidb=> SELECT 1.250
      -> AS weight;
 weight
--------
  1.250
(1 row)

minidb=> \compare enable_hashjoin SELECT 1
enable_hashjoin = on  … ms  …x
enable_hashjoin = off  … ms  …x
The best of several runs, without encoding the rows. Each was rolled back.
```
"""
MISTAKES = [
    ("  1.250\n", "  1.251\n"),
    ("minidb=> SELECT", "minidb=*> SELECT"),
    ("(1 row)", "(… row)"),  # a wildcard stands only for what varies
    ("= off  …", "= on  …"),
    (" weight\n", ""),
]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_the_repl_says_what_the_docs_show(page):
    text = page.read_text("utf-8")
    fresh = replayed(text)
    advice = "record it with `python -m tests.docs.transcripts`, and reread the text around it"
    assert fresh.text == text, advice
    assert fresh.figures == {name: (page.parent / name).read_text("utf-8") for name in fresh.figures}, advice


def test_every_figure_of_the_book_is_drawn_by_a_transcript():
    blocks = [block for page in PAGES for block in BLOCK.finditer(page.read_text("utf-8"))]
    stored = [f"figures/{path.name}" for path in (DOCS / "book" / "figures").iterdir()]
    assert sorted(block["figure"] for block in blocks if block["figure"]) == sorted(stored)


def test_a_figure_shows_what_its_command_draws_now():
    page = "```transcript\n$ minidb\nminidb=> CREATE TABLE t AS SELECT 4242;\nSELECT 1\nminidb=> {}\n```\n"
    page += "\n![A page](figures/t.svg)\n"
    text, figures = replayed(page.format("\\page t"))
    assert text == page.format("\\page t")
    assert ">4242<" in figures["figures/t.svg"]
    with pytest.raises(ValueError, match="draws nothing"):
        replayed(page.format("\\page missing"))


def test_a_mistake_is_put_right_and_nothing_else_is_touched():
    wrong = [RIGHT.replace(*mistake) for mistake in MISTAKES]
    assert RIGHT not in wrong
    first, *mended = replayed("Text.\n".join([RIGHT, *wrong])).text.split("Text.\n")
    assert first == RIGHT
    assert [block.split() for block in mended] == [RIGHT.split()] * len(MISTAKES)
