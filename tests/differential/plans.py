"""Settings that make the planner choose differently. None of them may change an answer."""

from contextlib import contextmanager

from minidb.kernel.planner.rules import RULES

PLANS = {
    "default": {},
    "naive": {rule.setting: "off" for rule in RULES}
    | {"enable_indexscan": "off", "enable_hashjoin": "off", "max_parallel_workers_per_gather": "0"}
    | {"enable_ascii_weights": "off"},
    "hash_joins": {"enable_nestloop": "off", "enable_indexscan": "off"},
    "nested_loops": {"enable_hashjoin": "off", "enable_indexscan": "off"},
    "indexes": {"enable_hashjoin": "off", "enable_seqscan": "off"},
    "workers": {"debug_parallel_query": "on", "debug_expire_batches": "on"},
}


@contextmanager
def planning(engine, settings):
    engine.must(";".join(f"SET {name} = {value}" for name, value in settings.items()))
    try:
        yield
    finally:
        engine.must(";".join(f"RESET {name}" for name in settings))
