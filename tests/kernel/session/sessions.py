from minidb.kernel.session.session import Session


def connect(database, client=None, **settings):
    """A function that runs SQL in a session of its own, and gives the last statement's rows."""
    session = Session(database, client, options=settings)

    def run(sql):
        for batches in session.run(sql):
            rows = [row for batch in batches for row in zip(*(item.to_list() for item in batch.columns), strict=True)]
        return [row[0] if len(row) == 1 else row for row in rows]

    run.session = session
    return run
