"""Lays the site out like the checkout, so that a relative link works in both.

The site has the README, docs/, and whatever they link to. A source file or a folder becomes a page, and a link whose
text is a name, such as `Page.read`, leads to the line that defines it.
"""

import ast
import re
from functools import partial
from pathlib import Path

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files, InclusionLevel
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, find_lexer_class_for_filename

ROOT = Path(__file__).resolve().parents[1]
LINK = re.compile(r"```(?s:.*?)```|`[^`\n]+`|\[(?P<text>[^]]+)\]\((?!\w+:)(?P<path>[^)#]*)(?:#(?P<anchor>[^)]+))?\)")
"""A relative link. Code matches too, without the groups, so that nothing inside it is taken for one."""
PICTURES = (".png", ".svg")
STYLE = """
.rst-content table.docutils td { white-space: normal; }
.rst-content pre, .rst-content pre code { font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace; }
.wy-nav-content { max-width: 1000px; }
.source pre { font-size: 12px; line-height: 1.4; padding: 12px; overflow-x: auto; }
.source span:target { display: block; background: #ffc; scroll-margin-top: 4em; }
"""


def pages():
    return [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def definitions(path):
    """The line of each name that a module defines. A class's members are listed as `Class.member`."""

    def walk(body, prefix):
        for node in body:
            match node:
                case ast.ClassDef(name=name):
                    yield prefix + name, node.lineno
                    yield from walk(node.body, f"{prefix}{name}.")
                case ast.FunctionDef(name=name) | ast.Assign([ast.Name(name), *_]) | ast.AnnAssign(ast.Name(name)):
                    yield prefix + name, node.lineno
                    if name == "__init__":
                        yield from attributes(node.body, prefix)

    def attributes(body, prefix):
        for node in body:
            match node:
                case ast.Assign([ast.Attribute(attr=name), *_]) | ast.AnnAssign(ast.Attribute(attr=name)):
                    yield prefix + name, node.lineno

    return dict(walk(ast.parse(path.read_bytes()).body, ""))


def listed_in(text, folder):
    """The pages to which the rows of a text's tables link, in order. The text is in `folder`."""
    rows = "\n".join(line for line in text.splitlines() if line.startswith("|"))
    paths = [(folder / link["path"]).resolve() for link in LINK.finditer(rows) if link["path"]]
    return list(dict.fromkeys(path for path in paths if path in pages()))


def menu():
    """The README has a table of pages for each kind of reader, and the book's first page has its chapters."""
    book = ROOT / "docs" / "book"
    chapters = [book / "index.md", *listed_in((book / "index.md").read_text("utf-8"), book)]
    sections = {}
    for section in (ROOT / "README.md").read_text("utf-8").split("\n### ")[1:]:
        sections[section.splitlines()[0]] = [path for path in listed_in(section, ROOT) if path.parent != book]
    return sections | {"The book": [path for path in chapters if path.parent == book]}


def on_config(config):
    config.nav = ["README.md"]
    for title, paths in menu().items():
        config.nav.append({title: [path.relative_to(ROOT).as_posix() for path in paths]})
    if missing := set(pages()[1:]).difference(*menu().values()):
        raise PluginError(f"no table lists {sorted(path.name for path in missing)}")
    config.extra_css.append("site.css")


def on_files(files, config):
    site = Files([file for file in files if not file.is_documentation_page()])  # the theme's
    site.append(File.generated(config, "site.css", content=STYLE + HtmlFormatter().get_style_defs(".source")))
    wanted = pages()

    def relinked(folder, link):
        if not link["path"] or not (target := (folder / link["path"]).resolve()).exists():
            return link[0]  # if it is broken, MkDocs will say so
        if target not in wanted:
            wanted.append(target)
        if target.suffix in (".md", *PICTURES):
            return link[0]
        line = target.suffix == ".py" and definitions(target).get(link["text"].strip("`"))
        return f"[{link['text']}]({link['path'].rstrip('/')}.md{f'#line-{line}' if line else ''})"

    for path in wanted:  # which grows as links are found
        name = path.relative_to(ROOT).as_posix()
        if path.suffix == ".md":
            content = LINK.sub(partial(relinked, path.parent), path.read_text("utf-8"))
        elif path.suffix in PICTURES:
            content = path.read_bytes()
        else:
            name, content = f"{name}.md", f"# `{name}`\n\n{_listing(path)}"
        site.append(File.generated(config, name, content=content, inclusion=InclusionLevel.NOT_IN_NAV))
    return site


def _listing(path):
    if path.is_dir():
        return "".join(f"- `{child.name}`\n" for child in sorted(path.glob("[!._]*")))
    lexer = (find_lexer_class_for_filename(path.name) or TextLexer)(stripnl=False)
    return highlight(path.read_text("utf-8"), lexer, HtmlFormatter(cssclass="source", linespans="line"))
