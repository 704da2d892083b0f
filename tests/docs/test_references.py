import pytest

from docs.mkdocs_hooks import ROOT, pages
from tests.docs.references import faults, stale_excerpts

PAGE = ROOT / "docs" / "book" / "heap.md"


@pytest.mark.parametrize("page", pages(), ids=lambda path: str(path.relative_to(ROOT)))
def test_all_that_a_page_mentions_exists(page):
    assert list(faults(page, page.read_text("utf-8"))) == [], "if it is right as it is, add it to ELSEWHERE"


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("[a chapter]({}.md)", "parser", "lexer"),
        ("[a link\non two lines](../design.md#{})", "the-ideas", "no-ideas"),
        ("## Try it\n[here](#{})", "try-it", "read"),
        ("[`Page.read`](../../minidb/kernel/storage/{}.py)", "page", "heap"),
        ("[`Page.{}`](../../minidb/kernel/storage/page.py)", "read", "insert"),
        ("`{}/page.py`", "storage", "planner"),
        ("`tests/{}/`", "golden", "silver"),
        ("`Snapshot.{}`", "sees", "read"),
        ("`enable_{}_copy`", "zero", "one"),
        ("`Tuple{}`", "Batch", "Bunch"),
        ("```sh\npython -m examples.{}\n```", "benchmark", "race"),
        ("`minidb.{}()`", "connect", "close"),
    ],
)
def test_a_mention_of_what_does_not_exist_is_found(text, right, wrong):
    assert list(faults(PAGE, text.format(right))) == []
    assert list(faults(PAGE, text.format(wrong))) != []


@pytest.mark.parametrize("page", sorted(PAGE.parent.glob("*.md")), ids=lambda path: path.stem)
def test_the_book_quotes_the_source_as_it_is(page):
    assert list(stale_excerpts(page, page.read_text("utf-8"))) == []


def test_an_excerpt_that_the_source_lacks_is_found():
    text = "[The rule](../../minidb/kernel/transactions/snapshots.py):\n\n```python\n{}```\n"
    right = "return self.includes_one(xmin) and not self.includes_one(xmax)\n"
    wrong = right.replace(" not ", " ")
    assert list(stale_excerpts(PAGE, text.format(right))) == []
    assert list(stale_excerpts(PAGE, text.format(wrong))) == [wrong]
