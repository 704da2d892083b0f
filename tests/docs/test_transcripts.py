import pytest

from tests.docs.transcripts import PAGES, replayed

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
    assert "```transcript\n" in text
    assert replayed(text) == text, "record it with `python -m tests.docs.transcripts`, and reread the text around it"


def test_a_mistake_is_put_right_and_nothing_else_is_touched():
    wrong = [RIGHT.replace(*mistake) for mistake in MISTAKES]
    assert RIGHT not in wrong
    first, *mended = replayed("Text.\n".join([RIGHT, *wrong])).split("Text.\n")
    assert first == RIGHT
    assert [block.split() for block in mended] == [RIGHT.split()] * len(MISTAKES)
