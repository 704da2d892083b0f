"""Rewrite the expected output of golden scripts: `python -m tests.golden_record FILE...`.

The output comes from a real PostgreSQL, except for the scripts in tests/golden/minidb, so read what changes there.
"""

import sys
from contextlib import ExitStack
from pathlib import Path

from examples.postgres import running_postgres
from minidb.features import load_features
from tests.golden_scripts import agrees, has_oracle, minidb_runner, postgres_runner, read_script


def record(path, run):
    lines = []
    for step in read_script(path):
        output, _ = run(step)
        if lines and step.source[0]:
            lines.append("")
        lines += step.source + (step.expected if agrees(step, output) else output)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main(paths):
    load_features()
    with ExitStack() as stack:
        address = stack.enter_context(running_postgres()) if any(map(has_oracle, paths)) else None
        for path in paths:
            with postgres_runner(address) if has_oracle(path) else minidb_runner() as run:
                record(path, run)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]] or sys.exit(__doc__))
