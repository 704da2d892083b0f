"""Fuzz minidb with atheris, which keeps the inputs that reach new code and mutates those further.

    python -m tests.fuzz [parser | protocol | engine | mysql | files] [--seconds N]

An input that fails is saved, and `--replay FILE` runs it again.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

NAMES = ["parser", "protocol", "engine", "mysql", "files"]
HANG_SECONDS = 20
SEEDS_PER_SECOND = 10


def fuzz(name, seconds, corpus):
    """This never returns: libFuzzer ends the process."""
    import atheris

    with atheris.instrument_imports(include=["minidb"]):
        from tests.fuzz.inputs import LONGEST, mutated, seeds
        from tests.fuzz.targets import TARGETS

    def mutate(data, longest, seed):
        dice = random.Random(seed)
        return atheris.Mutate(data, longest) if dice.random() < 0.3 else mutated(name, data, dice)[:longest]

    # Every seed runs before any mutation does, so a short run takes only a sample.
    for number, seed in enumerate(random.sample(seeds(name), min(len(seeds(name)), seconds * SEEDS_PER_SECOND))):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = {
        "max_total_time": seconds,
        "timeout": HANG_SECONDS,
        "max_len": LONGEST,
        "artifact_prefix": f"{tempfile.gettempdir()}/minidb-{name}-",
        "print_final_stats": 1,
        "verbosity": 0,
    }
    arguments = [sys.argv[0], str(corpus), *(f"-{option}={value}" for option, value in options.items())]
    atheris.Setup(arguments, TARGETS[name], custom_mutator=mutate)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__.partition("\n")[0])
    parser.add_argument("target", nargs="?", choices=NAMES, help="all of them in turn, if left out")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--corpus", type=Path, help="a folder that keeps one target's inputs between runs")
    parser.add_argument("--replay", type=Path, help="run one saved input, without atheris")
    options = parser.parse_args()
    if options.seconds < 1:
        parser.error("--seconds must be at least 1")
    if (options.replay or options.corpus) and not options.target:
        parser.error("--replay and --corpus need a target")
    if options.replay:
        from tests.fuzz.targets import TARGETS

        TARGETS[options.target](options.replay.read_bytes())
    elif options.corpus:
        options.corpus.mkdir(parents=True, exist_ok=True)
        fuzz(options.target, options.seconds, options.corpus)
    else:
        for name in [options.target] if options.target else NAMES:
            print(f"Fuzzing the {name} for {options.seconds} s", flush=True)
            with tempfile.TemporaryDirectory() as corpus:
                command = [
                    sys.executable,
                    "-m",
                    "tests.fuzz",
                    name,
                    f"--seconds={options.seconds}",
                    f"--corpus={corpus}",
                ]
                if subprocess.run(command).returncode:
                    sys.exit(1)


if __name__ == "__main__":
    main()
