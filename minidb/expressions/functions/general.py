"""Functions about the database itself, and those that take a value of any type."""

from minidb.expressions.casts import to_text
from minidb.expressions.context import Context
from minidb.expressions.registry import (
    ANY,
    Function,
    Volatility,
    column_function,
    find_overload,
    scalar_function,
    scalar_function_named,
)
from minidb.types.column import Column
from minidb.types.text import TEXT
from minidb.version import VERSION

DATABASE_NAME = "minidb"
SCHEMA_NAME = "public"


@scalar_function
def version(*, context: Context) -> str:
    return f"PostgreSQL {context.settings.server_version.split()[0]} (minidb {VERSION})"


@scalar_function
def current_setting(name: str, *, context: Context) -> str:
    return context.settings.show(name)


@scalar_function_named("current_user", "current_role", "session_user", "user")
def current_user(*, context: Context) -> str:
    return context.settings.session_user


@scalar_function_named("current_database", "current_catalog")
def current_database() -> str:
    return DATABASE_NAME


@scalar_function
def current_schema() -> str:
    return SCHEMA_NAME


@scalar_function_named("pg_relation_size", "pg_table_size", volatility=Volatility.LEADER_ONLY)
def relation_size(name: str, *, context: Context) -> int:
    assert context.session is not None
    return context.session.relation_size(name)


@column_function("pg_typeof", ANY, returns=TEXT, strict=False)
def pg_typeof(value: Column) -> Column:
    return TEXT.column([value.type.name]).repeat(len(value))


@column_function("||", TEXT, ANY, returns=TEXT)
@column_function("||", ANY, TEXT, returns=TEXT)
def concatenate_as_text(left: Column, right: Column) -> Column:
    concatenate = find_overload("||", (TEXT, TEXT))
    assert isinstance(concatenate, Function)
    return concatenate.body(to_text(left, TEXT), to_text(right, TEXT))
