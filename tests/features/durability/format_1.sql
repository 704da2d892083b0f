-- format_1.db has what comes before the CHECKPOINT, and format_1.db-wal has the rest. Between the two, the file was
-- closed and opened again, and at the end the process was killed.
CREATE SCHEMA "The Shop";
CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE every_type (
    id serial PRIMARY KEY, b boolean, s smallint, i integer, l bigint, r real, f double precision, money numeric(8, 2),
    n numeric, t text, long_text text, v varchar(5), c char(3), latin text ENCODING 'LATIN1', raw bytea, d date,
    clock time, stamp timestamp, zoned timestamptz, span interval, o oid, word name, letter "char", place tid, x xid
);
INSERT INTO every_type VALUES
    (DEFAULT, true, -32768, 2147483647, -9223372036854775808, 1.5, 'NaN', -123456.78, 1e40, 'Åsa 𝄞', repeat('é', 300),
     'abc', 'a', 'café', '\x00ff00', '2024-02-29', '24:00', '0001-01-01 BC', '2024-03-31 01:30Z', '1 mon -2 days 3 s',
     4294967295, 'a name', 'q', '(7,3)', '12'),
    (DEFAULT, false, 1, 2, 3, '-Infinity', '-0', 0, 'NaN', '', 'short', '', '', '', '', 'infinity', '00:00',
     '-infinity', '1969-12-31 23:59:59.999999Z', '0', 0, '', '', '(0,1)', '0');
INSERT INTO every_type DEFAULT VALUES;
CREATE TABLE "The Shop".item (
    id int GENERATED ALWAYS AS IDENTITY (START 10) PRIMARY KEY,
    name text COLLATE folded NOT NULL UNIQUE,
    price numeric DEFAULT 1.50 CHECK (price > 0),
    parent int REFERENCES "The Shop".item ON DELETE SET NULL
);
INSERT INTO "The Shop".item (name) VALUES ('tea'), ('jam'), ('egg'), ('oat');
DELETE FROM "The Shop".item WHERE name = 'jam';
CREATE INDEX ON "The Shop".item (price, name COLLATE "C");
CREATE VIEW cheap AS SELECT name FROM "The Shop".item WHERE price < 2;
COMMENT ON VIEW cheap IS 'It''s a view.';
CREATE TABLE nothing ();
INSERT INTO nothing SELECT FROM generate_series(1, 3);
CREATE TABLE dropped (a int);
CREATE DATABASE gone;
CHECKPOINT;
UPDATE "The Shop".item SET price = 2.125, parent = 10 WHERE name = 'EGG';
INSERT INTO every_type (t, n) SELECT 'row ' || k, k / 4.0 FROM generate_series(1, 20) AS k;
DELETE FROM every_type WHERE id % 5 = 0;
ALTER TABLE "The Shop".item RENAME TO article;
DROP TABLE dropped;
DROP DATABASE gone;
CREATE DATABASE swedish TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER icu ICU_LOCALE 'sv-SE';
