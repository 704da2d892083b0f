"""What Tab offers: commands, files, keywords, and the names that fit the place."""

import re
from collections.abc import Callable, Iterable, Iterator

from attrs import frozen
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from minidb.features.views.view import View
from minidb.kernel.catalog.table import Table
from minidb.kernel.parser.keywords import KEYWORDS, quote_identifier
from minidb.kernel.session.session import Session
from minidb.tools.repl.commands import COMMANDS

_TOKEN = re.compile(r""" '[^']*'? | --.* | "(?:[^"]|"")*"? | \\\w*\+? | \w+ | \S """, re.VERBOSE)
"""The lexer will not do here, since it refuses a text that is unfinished."""
_FILE_ARGUMENT = re.compile(r"\s*\\(?:i|import|dump|e|export)\s+'?(\S*)")
_BEFORE_TABLE = {"from", "join", "into", "update", "table", "truncate", "references", "\\d", "\\d+", "\\page", "\\copy"}
_BEFORE_SETTING = {"set", "reset", "show", "\\compare"}


@frozen
class SqlCompleter(Completer):
    session: Callable[[], Session]

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if file := _FILE_ARGUMENT.fullmatch(document.current_line_before_cursor):
            paths = PathCompleter(expanduser=True).get_completions(Document(file[1]), complete_event)
            yield from (path for path in paths if path.display_text.isprintable())
            return
        before = _TOKEN.findall(typed)
        word = (
            before.pop() if before and typed.endswith(before[-1]) and re.match(r"""[\w"'\\]|--""", before[-1]) else ""
        )
        for text, kind in dict(self._candidates(word, before, _TOKEN.findall(document.text_after_cursor))).items():
            spelling = text if word.startswith('"') else text.lstrip('"')
            if text.isprintable() and spelling.lower().startswith(word.lower()):
                yield Completion(text, -len(word), display_meta=kind)

    def _candidates(self, word: str, before: list[str], after: list[str]) -> Iterable[tuple[str, str]]:
        session = self.session()
        names = session.names(as_query=False)
        relations = [item for item in names.catalog.objects.values() if isinstance(item, Table | View)]
        previous = before[-1].lower() if before else ""
        mentioned = list(map(_unquoted, before + after))
        if word.startswith("\\"):
            return [(name, "") for name in COMMANDS]
        if previous == "." and len(before) > 1:
            owner = _unquoted(before[-2])
            aliased = {mentioned[at - 1 - (mentioned[at - 1] == "as")] for at in _places(owner, mentioned)}
            columns = _columns(item for item in relations if item.name in {owner, *aliased})
            return columns or _named((item.name for item in relations if item.schema == owner), "table")
        tables = _named((item.name for item in relations if item.schema in names.search_path), "table")
        if previous in _BEFORE_TABLE:
            return tables
        if previous == "\\index":
            return _named((index.name for table in names.tables() for index in table.indexes), "index")
        if previous in _BEFORE_SETTING and before[-2:-1] in ([], [";"]):
            return [(name, "setting") for name, *_ in session.settings.listing()]
        columns = _columns([item for item in relations if item.name in mentioned] or relations)
        keywords = [(keyword.lower() if word.islower() else keyword, "keyword") for keyword in sorted(KEYWORDS)]
        taken = {name for name, _ in columns + tables}  # a column may well be called name or language
        return [*columns, *tables, *(item for item in keywords if item[0] not in taken)]


def _places(word: str, words: list[str]) -> list[int]:
    return [at for at, other in enumerate(words) if other == word and at > 1]


def _unquoted(name: str) -> str:
    return name[1:-1].replace('""', '"') if name.startswith('"') else name.lower()


def _columns(relations: Iterable[Table | View]) -> list[tuple[str, str]]:
    return _named((column.name for relation in relations for column in relation.columns), "column")


def _named(names: Iterable[str], kind: str) -> list[tuple[str, str]]:
    return [(quote_identifier(name), kind) for name in sorted(names)]
