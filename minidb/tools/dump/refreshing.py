"""Refreshing materialized views in a dump that has functions.

The catalog does not know what a function's body reads, so the dump cannot know in which order to refresh. It lets the
loading system find one: each round tries the views that are left, until a round achieves nothing. A view that still
fails is left without data, with a warning, so that the checks after it are not lost.
"""

from minidb.features.deparser.printer import quote_literal
from minidb.features.deparser.steps import Phase, Step

_ROUNDS = """
DECLARE
    waiting text[] := ARRAY[
        {}];
    failed text[];
    reasons text[];
    command text;
BEGIN
    LOOP
        failed := ARRAY[]::text[];
        reasons := failed;
        FOREACH command IN ARRAY waiting LOOP
            BEGIN
                EXECUTE command;
            EXCEPTION WHEN OTHERS THEN
                failed := array_append(failed, command);
                reasons := array_append(reasons, SQLERRM);
            END;
        END LOOP;
        EXIT WHEN cardinality(failed) IN (0, cardinality(waiting));
        waiting := failed;
    END LOOP;
    FOR i IN 1..cardinality(failed) LOOP
        RAISE WARNING '% failed: %', failed[i], reasons[i];
    END LOOP;
END
"""


def refreshed_in_rounds(steps: list[Step]) -> list[Step]:
    """Replace the refreshes by one step. It is the first of its phase, since a check may read a view too."""
    commands = [quote_literal(step.sql) for step in steps if _is_refresh(step)]
    if not commands:
        return steps
    body = _ROUNDS.format(",\n        ".join(commands))
    tag = "$refresh$"
    while tag in body:
        tag = f"{tag[:-1]}_$"
    return [Step(Phase.UNSTABLE_RULES, f"DO {tag}{body}{tag}"), *(step for step in steps if not _is_refresh(step))]


def _is_refresh(step: Step) -> bool:
    return step.sql.startswith("REFRESH ")
