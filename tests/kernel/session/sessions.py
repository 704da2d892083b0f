from minidb.kernel.session.session import Session
from tests.golden_scripts import ScriptClient


def connect(database, cross_database=False, **settings):
    """A function that runs SQL in a session of its own, and gives the last statement's rows."""
    session = Session(database, ScriptClient(), options=settings, cross_database=cross_database)

    def run(sql):
        for statement in session.parse(sql):
            batches = session.execute(statement)
            rows = [row for batch in batches for row in zip(*(item.to_list() for item in batch.columns), strict=True)]
        session.sync()
        return [row[0] if len(row) == 1 else row for row in rows]

    run.session = session
    return run
