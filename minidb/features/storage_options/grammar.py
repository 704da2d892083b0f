"""The grammar of WITH (...) on a table or an index."""

from minidb.kernel.errors import Span, SqlError, SqlState, did_you_mean
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import passing, rule
from minidb.kernel.records import syntax_node

Options = tuple[ast.Option, ...]

TABLE_OPTIONS = ("fillfactor", "oids", "parallel_workers", "user_catalog_table")
TABLE_PREFIXES = ("autovacuum_", "log_autovacuum_", "toast", "vacuum_")
INDEX_OPTIONS = ("fillfactor", "deduplicate_items", "vacuum_cleanup_index_scale_factor")

PARTS = passing("storage: table_storage")


@syntax_node
class PageRows(ast.Clause):
    count: int


@syntax_node
class Fanout(ast.Clause):
    count: int


@rule("storage_option: label ['.' label] ['=' option_value]")
def storage_option(span: Span, first: ast.Name, second: ast.Name | None, value: ast.Name | None) -> ast.Option:
    return ast.Option(f"{first.text}.{second.text}" if second else first.text, value.text if value else None, span=span)


@rule("table_storage: (WITH '(' storage_option,... ')' | WITHOUT OIDS)")
def table_storage(span: Span, options: Options) -> PageRows | None:
    options = tuple(option for option in options if not option.name.startswith(TABLE_PREFIXES))
    count = _own_option(options, "page_rows", range(1, 1025), TABLE_OPTIONS)
    return PageRows(count, span=span) if count else None


@rule("index_storage: WITH '(' storage_option,... ')'")
def index_storage(span: Span, options: Options) -> Fanout | None:
    count = _own_option(options, "fanout", range(3, 65), INDEX_OPTIONS)
    return Fanout(count, span=span) if count else None


def _own_option(options: Options, name: str, allowed: range, ignored: tuple[str, ...]) -> int | None:
    """Return the value of the one option that means something here, if it is given."""
    number = None
    for option in options:
        if option.name == name:
            if str(option.value) not in map(str, allowed):
                message, hint = f'invalid value for option "{name}"', f"It is from {allowed[0]} to {allowed[-1]}."
                raise SqlError(SqlState.INVALID_PARAMETER_VALUE, message, option.span, hint=hint)
            number = int(str(option.value))
        elif option.name not in ignored:
            message = f'unrecognized parameter "{option.name}"'
            hint = did_you_mean(option.name, [name, *ignored]) or f'The option that has an effect here is "{name}".'
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, message, option.span, hint=hint)
    return number
