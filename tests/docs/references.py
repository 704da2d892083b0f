"""Finds what a page mentions that does not exist: links, files, modules, and names from the source."""

import re
from functools import cache
from pkgutil import resolve_name
from textwrap import dedent

from markdown.extensions.toc import slugify

from docs.mkdocs_hooks import LINK, ROOT, definitions

FENCED = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
EXCERPT = re.compile(r"^```python\n(?!>>>)(.*?)^```$", re.MULTILINE | re.DOTALL)
PATH = re.compile(r"[\w./*-]+\.(?:py|md|toml|yml)|[a-z_]+/[\w./*]*|\.ci/[\w-]+")
MODULE = re.compile(r"(?<![\w./-])(?:minidb|examples|tests)(?:\.[A-Za-z_]\w*)+(?![\w./])")
NAME = re.compile(r"[A-Za-z_]\w*(?:\.\w+)*")
LOOKS_LIKE_CODE = re.compile(r"_|[a-z][A-Z]|^[A-Z][a-z]\w*\.")

ELSEWHERE = {
    "pg_stats",
    "idle_session_timeout",
    "run_autograder",
    "_bin",
    "_cs",
    "general_cs",
    "german1_ci",
    "t_i",
    "Intl.Collator",
    "mine.py",
    "build/playground/",
    "examples/labs/solutions/",
}
"""What need not be in the source: other systems' names, parts of names, and what a reader makes or may delete."""


def faults(page, text):
    """A complaint for each, if `text` were the page at that path."""
    for link in LINK.finditer(text):
        if link["text"] and (fault := _link_fault(page, text, link)):
            yield fault
    for span in sorted(set(re.findall(r"`([^`\n]+)`", FENCED.sub("", text))) - ELSEWHERE):
        if PATH.fullmatch(span):
            if not any(file.match(span) for file in _files()):  # a page may leave out the first folders
                yield f"no file {span}"
        elif NAME.fullmatch(name := span.removesuffix("()")) and LOOKS_LIKE_CODE.search(name) and not _is_known(name):
            yield f"no name {span}"
    for name in sorted(set(MODULE.findall(text)) - ELSEWHERE):
        try:
            resolve_name(name)
        except (ImportError, AttributeError):
            yield f"cannot import {name}"


def stale_excerpts(page, text):
    """In the book, a block of Python that is not a doctest is quoted from the source file that was last linked to."""
    for excerpt in EXCERPT.finditer(text):
        paths = [link["path"] for link in LINK.finditer(text, 0, excerpt.start()) if link["path"]]
        sources = [page.parent / path for path in paths if path.endswith(".py")]
        if not sources or excerpt[1] not in _passages(sources[-1], excerpt[1].count("\n")):
            yield excerpt[1]


def _passages(path, length):
    lines = path.read_text("utf-8").splitlines(keepends=True)
    return (dedent("".join(lines[start : start + length])) for start in range(len(lines)))


def _link_fault(page, text, link):
    target = page.parent / link["path"] if link["path"] else page
    if link["path"] and not target.exists():
        return f"no file {link['path']}"
    if link["anchor"] and target.suffix == ".md":
        headings = re.findall(r"^#+ (.*)", FENCED.sub("", target.read_text("utf-8") if link["path"] else text), re.M)
        if link["anchor"] not in (slugify(heading, "-") for heading in headings):
            return f"no heading {link['path']}#{link['anchor']}"
    name = link["text"].strip("`")
    is_name = name != link["text"] and NAME.fullmatch(name) and not (PATH.fullmatch(name) or MODULE.fullmatch(name))
    if target.suffix == ".py" and is_name and name not in definitions(target):
        return f"no {name} in {link['path']}"
    return None


def _is_known(name):
    """A member of one of our classes must be in that class. Any other name is a word of the source, or a prefix."""
    owner = name.partition(".")[0]
    if "." in name and owner[0].isupper() and _defined(owner):
        return name in _defined(owner)
    return name.endswith("_") or all(_is_word(part) for part in name.split("."))


def _is_word(word):
    return word in _words() or (word.isupper() and word.lower() in _words())  # SQL is written in either case


@cache
def _files():
    tops = [ROOT / name for name in ("minidb", "examples", "tests", "docs", ".ci")]
    return [*ROOT.iterdir(), *(path for top in tops for path in top.rglob("*") if "__pycache__" not in path.parts)]


@cache
def _sources():
    return [path for path in _files() if path.suffix == ".py" and path.parent != ROOT / "tests" / "docs"]


@cache
def _words():
    return {word for path in _sources() for word in re.findall(r"\w+", f"{path.stem} {path.read_text('utf-8')}")}


@cache
def _defined(owner):
    """All that is defined in the modules that have a class of this name."""
    homes = [path for path in _sources() if re.search(rf"^class {owner}\b", path.read_text("utf-8"), re.MULTILINE)]
    return {name for path in homes for name in definitions(path)}
