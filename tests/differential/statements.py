"""Random statements that change a database, through its triggers, routines, views and roles.

A statement is a template, in which each `{name}` is replaced by one of `CHOICES[name]`. It may well fail. No template
depends on the order in which rows are read, so two correct engines must agree on every outcome.
"""

import re

from hypothesis import strategies as st

ROLES = ["random_clerk", "random_guest"]
TABLES = ["shelf", "item", "draft", "log"]

SCHEMA = """
    CREATE DOMAIN amount AS integer DEFAULT 1 CHECK (VALUE < 7);
    CREATE TYPE size AS ENUM ('s', 'l');
    CREATE TABLE shelf (id integer PRIMARY KEY, words tsvector DEFAULT 'b:2 a');
    CREATE TABLE item (
        id integer PRIMARY KEY, shelf integer REFERENCES shelf DEFERRABLE, n integer DEFAULT 1 CHECK (n < 9),
        size size DEFAULT 's', weight amount, tags integer[] DEFAULT '{}', facts jsonb DEFAULT '{}',
        twice integer GENERATED ALWAYS AS (n * 2) STORED);
    CREATE UNIQUE INDEX ON item ((id % 4)) WHERE size = 'l';
    CREATE TEMP TABLE draft (LIKE item INCLUDING DEFAULTS INCLUDING GENERATED, UNIQUE (id) INITIALLY DEFERRED);
    CREATE TABLE log (entry text);
    INSERT INTO shelf VALUES (0), (1), (2);
    INSERT INTO item VALUES (0, 0, 0), (1, 0, 1), (2, 1, 5), (3, NULL, NULL);
    INSERT INTO draft VALUES (1, 2, 2), (4, 1, 3);
    CREATE VIEW few AS SELECT id, shelf, n FROM item WHERE n < 4 WITH CHECK OPTION;
    CREATE MATERIALIZED VIEW stock AS SELECT shelf, sum(n) FROM item GROUP BY shelf;

    CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
        BEGIN
            INSERT INTO log VALUES (concat_ws(' ', TG_NAME, TG_WHEN, TG_OP, TG_LEVEL, OLD.id, OLD.n, NEW.id, NEW.n));
            RETURN coalesce(NEW, OLD);
        END $$;
    CREATE FUNCTION capped() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN NEW.n := least(NEW.n, 3); RETURN CASE WHEN NEW.id <> 2 THEN NEW END; END $$;
    CREATE FUNCTION tried(command text) RETURNS text LANGUAGE plpgsql AS $$
        DECLARE changed bigint;
        BEGIN
            EXECUTE command;
            GET DIAGNOSTICS changed = ROW_COUNT;
            RETURN changed;
        EXCEPTION WHEN OTHERS THEN RETURN 'failed';
        END $$;
    CREATE FUNCTION above(low integer DEFAULT 0) RETURNS SETOF item LANGUAGE plpgsql AS $$
        BEGIN RETURN QUERY SELECT * FROM item WHERE n > low; END $$;
    CREATE PROCEDURE restock(INOUT total integer) LANGUAGE plpgsql AS $$
        DECLARE rows CURSOR FOR SELECT * FROM item ORDER BY id;
        BEGIN
            FOR r IN rows LOOP
                CONTINUE WHEN r.n IS NULL;
                UPDATE item SET n = n + 1 WHERE id = r.id RETURNING total + n INTO total;
            END LOOP;
        END $$;
    CREATE FUNCTION add_square(total integer, n integer) RETURNS integer STRICT LANGUAGE sql AS 'SELECT total + n * n';
    CREATE AGGREGATE squares(integer) (SFUNC = add_square, STYPE = integer, INITCOND = '0');

    CREATE TRIGGER b AFTER INSERT OR UPDATE OR DELETE ON item FOR EACH ROW EXECUTE FUNCTION noted();
    GRANT ALL ON shelf, item, draft, few TO random_clerk WITH GRANT OPTION;
    GRANT SELECT (id, n), UPDATE (n) ON item TO random_guest;
    PREPARE put (integer, integer) AS UPDATE item SET n = $2 WHERE id = $1 RETURNING n;
    DECLARE held CURSOR WITH HOLD FOR SELECT id, n FROM item ORDER BY id
"""

CHOICES = {
    "k": ["0", "1", "2", "3", "4", "5"],
    "value": ["{k}", "{k}", "{k} * 2", "NULL"],
    "table": ["item", "item", "draft"],
    "target": ["{table}", "{table}", "few"],
    "where": ["id = {k}", "id = {k}", "n > {k}", "shelf = {k}", "true"],
    "role": ROLES,
    "privilege": ["SELECT", "INSERT", "UPDATE", "DELETE", "SELECT (shelf)", "ALL"],
    "name": ["a", "b", "c"],
    "events": ["INSERT", "UPDATE", "UPDATE OF n", "DELETE", "INSERT OR UPDATE OR DELETE"],
    "change": [
        "size = 'l'",
        "tags = tags || {k}",
        "tags[1] = n",
        "weight = (n + {k})::amount",
        "facts = facts || jsonb_build_object('k{k}', tags)",
    ],
    "write": [
        "INSERT INTO {target} (id, shelf, n) VALUES ({k}, {k} % 4, {value})",
        "INSERT INTO item (id, n) VALUES ({k}, {k}) ON CONFLICT (id) DO UPDATE SET n = item.n + excluded.twice",
        "INSERT INTO draft (id, shelf, n) SELECT id + {k}, shelf, n FROM item WHERE {where}",
        "UPDATE {target} SET n = n + {k} WHERE {where}",
        "UPDATE {target} SET shelf = {value} WHERE {where}",
        "UPDATE {table} SET {change} WHERE {where}",
        "UPDATE draft SET id = 5 - id WHERE {where}",
        "DELETE FROM {target} WHERE {where}",
    ],
    "shelving": ["INSERT INTO shelf VALUES ({k})", "DELETE FROM shelf WHERE id = {k}"],
    "call": [
        "SELECT tried($${write}$$)",
        "CALL restock({k})",
        "DO $$ BEGIN {write}; IF NOT FOUND THEN RAISE no_data_found; END IF; END $$",
        "EXECUTE put ({k}, {value})",
    ],
    "read": [
        "SELECT t::text, to_jsonb(t), (t).n FROM {target} AS t WHERE {where}",
        "SELECT id, twice FROM above(low => {k})",
        "SELECT squares(n) FROM {target}",
        "TABLE stock",
        "FETCH 2 FROM held",
    ],
    "trigger": [
        "BEFORE {events} ON {table} FOR EACH ROW EXECUTE FUNCTION noted()",
        "AFTER {events} ON {table} FOR EACH STATEMENT EXECUTE FUNCTION noted()",
        "AFTER UPDATE ON {table} FOR EACH ROW WHEN (OLD.twice < NEW.twice) EXECUTE FUNCTION noted()",
        "BEFORE INSERT OR UPDATE ON {table} FOR EACH ROW EXECUTE FUNCTION capped()",
        "INSTEAD OF INSERT OR UPDATE OR DELETE ON few FOR EACH ROW EXECUTE FUNCTION noted()",
    ],
    "definition": [
        *["CREATE OR REPLACE TRIGGER {name} {trigger}"] * 4,
        "RESET ROLE; DROP TRIGGER {name} ON {table}",
        "REFRESH MATERIALIZED VIEW stock",
        "COMMIT; ALTER DOMAIN amount ADD CHECK (VALUE <> {k})",
    ],
    "access": [
        *["SET ROLE {role}", "SET ROLE {role}", "RESET ROLE"],
        "GRANT {privilege} ON {target} TO {role}",
        "REVOKE {privilege} ON {target} FROM {role} CASCADE",
        "REVOKE EXECUTE ON FUNCTION above FROM PUBLIC",
    ],
    "control": [
        *["BEGIN", "BEGIN; SET CONSTRAINTS ALL DEFERRED", "SET CONSTRAINTS ALL IMMEDIATE", "COMMIT", "ROLLBACK"],
        *["SAVEPOINT p", "ROLLBACK TO p", "LOCK {table} IN SHARE MODE", "DISCARD PLANS"],
    ],
    "statement": [
        *["{write}", "{write} RETURNING id, n", "{shelving}", "{call}", "{read}"],
        "WITH w AS ({write} RETURNING n) INSERT INTO log SELECT sum(n) FROM w",
        *["{definition}", "{access}", "{control}", "{control}"],
    ],
}


@st.composite
def statements(draw):
    def filled(template):
        return re.sub(r"\{(\w+)\}", lambda name: filled(draw(st.sampled_from(CHOICES[name[1]]))), template)

    return filled("{statement}")
