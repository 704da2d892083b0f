"""The `minidb://` dialect, under SQLAlchemy, pandas and jupysql."""

import datetime
import subprocess
import sys
import tomllib
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import pandas
import pytest
import sqlalchemy as sa

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
# An installed minidb is found by its entry point. A working copy need not have been installed.
ENTRY_POINT = ["minidb", *PROJECT["entry-points"]["sqlalchemy.dialects"]["minidb"].split(":")]
sa.dialects.registry.register(*ENTRY_POINT)


@pytest.fixture
def engine():
    engine = sa.create_engine("minidb://")
    yield engine
    engine.dispose()


def test_a_data_frame_goes_in_and_comes_back(engine):
    frame = pandas.DataFrame(
        {
            "n": [1, 2**40],
            "Price in %?": [0.1, None],
            "name": ["it's :x", None],
            "is_new": [True, False],
            "at": pandas.to_datetime(["2024-03-01 12:30", None]),
            "instant": pandas.to_datetime(["2024-03-01 12:30", None], utc=True),
        }
    )
    for if_exists in ("fail", "replace", "append"):
        assert frame.to_sql("Odd name", engine, index=False, if_exists=if_exists) == 2
    twice = pandas.concat([frame, frame], ignore_index=True)
    pandas.testing.assert_frame_equal(pandas.read_sql('TABLE "Odd name"', engine), twice, check_dtype=False)
    pandas.testing.assert_frame_equal(pandas.read_sql_table("Odd name", engine), twice, check_dtype=False)
    assert frame.to_sql("indexed", engine, method="multi") == 2


def test_values_of_each_type_come_back_as_they_went_in(engine):
    values = [
        (sa.Numeric(5, 2), Decimal("1.50")),
        (sa.Float(), 0.25),
        (sa.Date(), datetime.date(2024, 3, 1)),
        (sa.Interval(), datetime.timedelta(days=2)),
        (sa.LargeBinary(), b"\0\xff"),
        (sa.Uuid(), uuid4()),
        (sa.JSON(), {"a": [1, None]}),
        (sa.Enum("low", "high", name="level"), "high"),
        (sa.ARRAY(sa.Integer), [1, 2]),
    ]
    columns = [sa.Column(f"c{number}", kind) for number, (kind, _) in enumerate(values)]
    table = sa.Table("t", sa.MetaData(), sa.Column("id", sa.Integer, primary_key=True), *columns)
    row = {column.name: value for column, (_, value) in zip(columns, values, strict=True)}
    with engine.begin() as connection:
        table.metadata.create_all(connection)
        assert connection.execute(table.insert(), row).inserted_primary_key == (1,)
        assert connection.execute(table.insert().returning(table.c.id), [row, row]).scalars().all() == [2, 3]
        assert connection.execute(table.select().limit(1).offset(1)).one()._asdict() == {"id": 2, **row}


def test_connections_share_the_database_and_have_their_own_transactions(engine):
    with engine.connect() as a, engine.connect().execution_options(isolation_level="AUTOCOMMIT") as b:
        b.exec_driver_sql("CREATE TABLE t (n int PRIMARY KEY)")
        a.execution_options(isolation_level="SERIALIZABLE").exec_driver_sql("INSERT INTO t VALUES (1)")
        assert a.get_isolation_level() == "SERIALIZABLE"
        assert b.exec_driver_sql("TABLE t").all() == []
        a.commit()
        with pytest.raises(sa.exc.IntegrityError):
            b.exec_driver_sql("INSERT INTO t VALUES (1)")
    engine.dispose()
    assert pandas.read_sql("TABLE t", engine).n.tolist() == [1]


def test_a_url_names_a_file_and_options(tmp_path):
    engine = sa.create_engine(f"minidb:///{tmp_path / 'school.db'}?demo=true")
    keys = sa.inspect(engine).get_foreign_keys("enrolment")
    engine.dispose()
    assert {key["referred_table"] for key in keys} == {"student", "section"}
    assert (tmp_path / "school.db").exists()
    for url in ("minidb://localhost/minidb", "minidb://?dmeo=true"):
        with pytest.raises(sa.exc.ArgumentError, match="A minidb URL is"):
            sa.create_engine(url)


JUPYSQL = f"""
import IPython, pandas, sqlalchemy
sqlalchemy.dialects.registry.register(*{ENTRY_POINT})
shell = IPython.InteractiveShell.instance()
shell.user_ns["marks"] = pandas.DataFrame({{"mark": [3, 4]}})
shell.run_line_magic("load_ext", "sql")
for line in ["minidb://?demo=true", "--persist marks", "UPDATE marks SET mark = mark * 10", "VACUUM"]:
    shell.run_line_magic("sql", line)
result = shell.run_cell_magic("sql", "", "SELECT sum(mark), min(title) FROM marks, course WHERE code LIKE 'CS34%'")
assert list(result) == [(70, "Databases")], result
assert "enrolment" in str(shell.run_line_magic("sqlcmd", "tables"))
"""


@pytest.mark.slow
def test_jupysql(tmp_path, monkeypatch):
    for name in ("HOME", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    ran = subprocess.run([sys.executable, "-c", JUPYSQL], capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
