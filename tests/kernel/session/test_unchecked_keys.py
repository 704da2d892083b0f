import pytest

import minidb


def test_foreign_keys_do_nothing_while_they_are_not_checked(db):
    db.execute("CREATE TABLE parent (id int PRIMARY KEY)")
    db.execute("CREATE TABLE child (id int REFERENCES parent ON DELETE CASCADE)")
    db.execute("INSERT INTO parent VALUES (1), (2)")
    db.execute("SET check_foreign_keys = off")
    db.execute("INSERT INTO child VALUES (1), (9)")
    db.execute("DELETE FROM parent WHERE id = 1")
    db.execute("TRUNCATE parent")
    db.execute("ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES parent")
    db.execute("RESET check_foreign_keys")
    assert list(db.execute("SELECT id FROM child ORDER BY id")) == [(1,), (9,)]
    with pytest.raises(minidb.IntegrityError):
        db.execute("INSERT INTO child VALUES (9)")
