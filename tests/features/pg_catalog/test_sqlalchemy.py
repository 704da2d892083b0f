"""SQLAlchemy and pandas, over each driver that they are commonly used with."""

import asyncio
import uuid
from datetime import date, datetime
from decimal import Decimal

import pandas
import pytest
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import orm
from sqlalchemy.ext.asyncio import create_async_engine


class Base(orm.DeclarativeBase):
    pass


class Author(Base):
    __tablename__ = "author"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    name: orm.Mapped[str] = orm.mapped_column(sa.String(30), unique=True)
    books: orm.Mapped[list["Book"]] = orm.relationship(order_by="Book.title", cascade="all, delete-orphan")


class Book(Base):
    __tablename__ = "book"
    id: orm.Mapped[int] = orm.mapped_column(sa.Identity(), primary_key=True)
    author_id: orm.Mapped[int] = orm.mapped_column(sa.ForeignKey("author.id"), index=True)
    title: orm.Mapped[str] = orm.mapped_column(comment="As on the cover")
    price: orm.Mapped[Decimal] = orm.mapped_column(sa.Numeric(6, 2), server_default="5")
    printed: orm.Mapped[date | None]


def url(address, driver):
    parts = conninfo_to_dict(address)
    query = {"host": parts["host"], "port": parts["port"]} if driver == "psycopg" else {}
    place = {} if query else {"host": parts["host"], "port": int(parts["port"])}
    return sa.URL.create(f"postgresql+{driver}", parts["user"], database=parts["dbname"], query=query, **place)


def run(address, driver, work):
    async def with_asyncio():
        engine = create_async_engine(url(address, driver), poolclass=sa.NullPool)
        async with engine.begin() as connection:
            return await connection.run_sync(work)

    if driver == "asyncpg":
        return asyncio.run(with_asyncio())
    with sa.create_engine(url(address, driver), poolclass=sa.NullPool).begin() as connection:
        return work(connection)


@pytest.mark.parametrize("driver", ["psycopg", "pg8000", "asyncpg"])
def test_orm(ours, driver):
    def work(connection):
        Base.metadata.create_all(connection)
        Base.metadata.create_all(connection)  # it must see that they exist
        with orm.Session(connection) as session:
            emma = Book(title="Emma", price=Decimal("7.50"), printed=date(1815, 12, 23))
            session.add_all([Author(name="Austen", books=[Book(title="Persuasion"), emma]), Author(name="Homer")])
            session.flush()
            session.execute(sa.update(Book).where(Book.title.like("P%")).values(price=Book.price + 1))
            totals = sa.select(Author.name, sa.func.sum(Book.price)).outerjoin(Book).group_by(Author.id)
            assert session.execute(totals.order_by(Author.name)).all() == [
                ("Austen", Decimal("13.50")),
                ("Homer", None),
            ]
            session.expunge_all()
            query = sa.select(Author).where(Author.books.any()).options(orm.selectinload(Author.books)).limit(5)
            author = session.scalars(query).one()
            assert [(book.title, book.printed) for book in author.books] == [
                ("Emma", emma.printed),
                ("Persuasion", None),
            ]
            session.delete(author)
            assert session.scalar(sa.select(sa.func.count(Book.id))) == 0
        Base.metadata.drop_all(connection)
        assert not sa.inspect(connection).has_table("book")

    run(ours, driver, work)


@pytest.mark.parametrize("driver", ["psycopg", "pg8000"])
def test_pandas(ours, driver):
    def work(connection):
        def read():
            return pandas.read_sql_query("SELECT * FROM frame ORDER BY index", connection, index_col="index")

        frame = pandas.DataFrame({"n": [1, 2], "x": [0.5, None], "s": ["é", "b"], "t": [datetime(2024, 1, 2, 3)] * 2})
        frame.to_sql("frame", connection)
        with pytest.raises(ValueError, match="already exists"):
            frame.to_sql("frame", connection)
        frame.to_sql("frame", connection, if_exists="append")
        assert read().n.tolist() == [1, 1, 2, 2]
        frame.to_sql("frame", connection, if_exists="replace")
        pandas.testing.assert_frame_equal(read(), frame.rename_axis("index"), check_index_type=False)
        connection.exec_driver_sql("DROP TABLE frame")

    run(ours, driver, work)


@pytest.mark.slow
@pytest.mark.parametrize("driver", ["psycopg", "pg8000", "asyncpg"])
def test_enum_uuid_json_and_array_columns(ours, driver):
    row = {"id": uuid.UUID(int=7), "size": "large", "notes": {"a": [1, None]}, "marks": [1.5, 2.0], "sizes": ["small"]}

    def work(connection):
        size, made = sa.Enum("small", "large", name="size"), sa.MetaData()
        types = [sa.Uuid, size, sa.JSON, sa.ARRAY(sa.Double), sa.ARRAY(size)]
        sa.Table("shirt", made, *map(sa.Column, row, types))
        made.create_all(connection)
        made.create_all(connection)  # it must see that the enum exists

        shirt = sa.Table("shirt", sa.MetaData(), autoload_with=connection)
        assert [type(column.type).__name__ for column in shirt.c] == ["UUID", "ENUM", "JSON", "ARRAY", "ARRAY"]
        assert shirt.c.size.type.enums == shirt.c.sizes.type.item_type.enums == ["small", "large"]
        connection.execute(shirt.insert(), row)
        found = shirt.select().where(shirt.c.size > "small", shirt.c.notes["a", 0].as_integer() == 1)
        assert connection.execute(found.where(shirt.c.marks[2] == 2)).one()._asdict() == row
        made.drop_all(connection)

    run(ours, driver, work)


def test_reflection_finds_what_it_finds_in_postgres(ours, theirs):
    def work(connection):
        inspector = sa.inspect(connection)
        kinds = "columns", "pk_constraint", "foreign_keys", "indexes", "unique_constraints", "check_constraints"
        found = [getattr(inspector, f"get_multi_{kind}")(schema) for kind in kinds for schema in (None, "shop")]
        others = [inspector.get_enums(), inspector.get_domains("shop"), inspector.get_materialized_view_names()]
        return [repr(item) for each in found for item in sorted(each.items())] + others

    assert run(ours, "psycopg", work) == run(theirs, "psycopg", work)
