"""Routines as SQL text, for dumps, database files and the functions pg_get_function..."""

from collections.abc import Iterable, Iterator
from itertools import count

from minidb.features.comments import object_text
from minidb.features.deparser.printer import join_words, node_text, quote_literal, quote_path, type_text
from minidb.features.deparser.steps import Phase, Step, Target, define, full_name
from minidb.features.deparser.stored import up_to_date
from minidb.features.routines.routine import Parameter, Routine
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Relation
from minidb.kernel.settings import split_names


def _parameters_text(parameters: Iterable[Parameter], names: Namespace, shows_in: bool = False) -> str:
    def text(parameter: Parameter) -> str:
        mode = None if parameter.mode == "table" or (parameter.mode == "in" and not shows_in) else parameter.mode
        default = parameter.default and f"DEFAULT {node_text(up_to_date(parameter.default.tree, names))}"
        return join_words(mode and mode.upper(), quote_path(parameter.name), type_text(parameter.type, names), default)

    return ", ".join(map(text, parameters))


def arguments_text(routine: Routine, names: Namespace, with_defaults: bool = True) -> str:
    listed = [each if with_defaults else each._replace(default=None) for each in routine.parameters]
    return _parameters_text((each for each in listed if each.mode != "table"), names, routine.kind == "procedure")


def signature_text(routine: Routine, names: Namespace) -> str:
    """Return what names a routine after DROP FUNCTION."""
    return f"{full_name(routine)}({arguments_text(routine, names, with_defaults=False)})"


def result_text(routine: Routine, names: Namespace) -> str | None:
    if columns := [each for each in routine.parameters if each.mode == "table"]:
        return f"TABLE({_parameters_text(columns, names)})"
    return None if routine.kind == "procedure" else "SETOF " * routine.returns_set + type_text(routine.returns, names)


def definition_text(routine: Routine, names: Namespace) -> str:
    """Return what follows CREATE, in the layout of PostgreSQL's pg_get_functiondef."""
    result, options = result_text(routine, names), routine.options
    words = join_words(
        routine.volatility.upper() * (routine.volatility != "volatile"),
        f"PARALLEL {options['parallel'].upper()}" if options.get("parallel", "unsafe") != "unsafe" else None,
        "STRICT" * routine.is_strict,
        "SECURITY DEFINER" * routine.is_security_definer,
        *(f"{name.upper()} {options[name]}" for name in ("cost", "rows") if name in options),
    )
    lines = [
        f"{routine.kind.upper()} {full_name(routine)}({arguments_text(routine, names)})",
        result and f"RETURNS {result}",
        f"LANGUAGE {routine.language}",
        words,
        *(f"SET {name} TO {_setting_text(name, value)}" for name, value in routine.settings.items()),
    ]
    return "\n ".join(filter(None, lines)) + f"\nAS {_quoted_body(routine)}"


def _setting_text(name: str, value: str) -> str:
    return ", ".join(map(quote_literal, (name == "search_path" and split_names(value, ",")) or [value]))


def _quoted_body(routine: Routine) -> str:
    """A carriage return is escaped, so that it outlives an editor that converts line breaks."""
    tags = (f"${routine.kind}{'x' * length}" for length in count())
    tag = next(tag for tag in tags if tag not in routine.source)
    return quote_literal(routine.source) if "\r" in routine.source else f"{tag}${routine.source}{tag}$"


@object_text.register
def _object_text(routine: Routine, names: Namespace) -> str:
    return f"{routine.kind.upper()} {signature_text(routine, names)}"


@define.register
def _define(routine: Routine, target: Target) -> Iterator[Step]:
    yield routine_step(routine, f"CREATE {definition_text(routine, target.names)}", target)


def routine_step(routine: Routine, sql: str, target: Target) -> Step:
    return Step(dump_phase(routine, target.names), sql, routine.address, routine.needs | routine.needed_types)


def dump_phase(item: CatalogObject, names: Namespace) -> Phase:
    """Routines come before tables, whose defaults may call them. One that takes or returns a table's rows must wait."""
    if isinstance(item, Relation):
        return Phase.TABLES if item.kind == "table" else Phase.VIEWS
    needs = item.needs | item.needed_types if isinstance(item, Routine) else ()
    return max([Phase.ROUTINES, *(dump_phase(names.by_oid(needed.oid), names) for needed in needs)])
