"""A plan names its functions and casts, so a worker must be able to find all but those that only the leader runs."""

import pickle
import subprocess
import sys

LEADER = """
import pickle, sys
from minidb.features import load_features
load_features()
from minidb.kernel import on_demand
from minidb.kernel.expressions.registry import CASTS, OVERLOADS, Aggregate, Function, TableFunction, Volatility
kinds = Aggregate, Function, TableFunction
functions = [each for overloads in OVERLOADS.values() for each in overloads if type(each) in kinds]
functions = [each for each in functions if getattr(each, "volatility", None) is not Volatility.LEADER_ONLY]
functions = [(each.name, [type.short_name for type in each.parameters]) for each in functions]
casts = [(source.short_name, target.short_name) for source, target in CASTS]
pickle.dump((on_demand.IN_WORKERS, functions, casts), sys.stdout.buffer)
"""
WORKER = """
import importlib, pickle, sys
import minidb.kernel.parallel.worker
from minidb.kernel.expressions.registry import CASTS, OVERLOADS
modules, functions, casts = pickle.load(sys.stdin.buffer)
for module in modules:
    importlib.import_module(module)
for name, types in functions:
    if types not in [[type.short_name for type in each.parameters] for each in OVERLOADS[name]]:
        print("no function", name, types)
for pair in set(casts) - {(source.short_name, target.short_name) for source, target in CASTS}:
    print("no cast", pair)
if "minidb.kernel.parser.grammar" in sys.modules:
    print("the parser was imported")
"""


def run(program, given=b""):
    return subprocess.run([sys.executable, "-c", program], input=given, stdout=subprocess.PIPE, check=True).stdout


def test_a_worker_has_every_function_and_cast():
    registered = run(LEADER)
    _, functions, casts = pickle.loads(registered)
    assert ("sqrt", ["numeric"]) in functions
    assert ("date", "timestamp") in casts
    assert run(WORKER, registered).decode().splitlines() == []
