CREATE TYPE mood AS ENUM ('sad', 'so so', 'it''s fine');
CREATE DOMAIN shop.price AS numeric(6, 2) DEFAULT 1 NOT NULL CONSTRAINT price_is_positive CHECK (VALUE > 0);
CREATE TABLE fan (
    id uuid PRIMARY KEY,
    name varchar(30) NOT NULL,
    mood mood DEFAULT 'sad',
    paid shop.price,
    doubled numeric GENERATED ALWAYS AS (paid * 2) STORED,
    tags text[] DEFAULT '{}',
    profile jsonb,
    raw json,
    owes money,
    words tsvector,
    team integer REFERENCES team DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX fan_name_like ON fan (name varchar_pattern_ops);
CREATE UNIQUE INDEX fan_lower_name ON fan (lower(name), team) WHERE paid > 5;
CREATE FUNCTION twice(n integer, extra integer DEFAULT 0) RETURNS integer LANGUAGE sql IMMUTABLE STRICT
    AS 'SELECT n * 2 + extra';
CREATE FUNCTION fans_of(wanted integer) RETURNS TABLE (fan_name varchar, fan_mood mood) LANGUAGE sql STABLE
    AS 'SELECT name, mood FROM public.fan WHERE team = wanted';
CREATE FUNCTION all_fans() RETURNS SETOF fan LANGUAGE sql AS 'SELECT * FROM public.fan';
CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.name := trim(NEW.name);
    RETURN NEW;
END $$;
CREATE PROCEDURE cheer(INOUT times integer) LANGUAGE plpgsql AS 'BEGIN times := times + 1; END';
CREATE AGGREGATE twisted_sum(integer) (SFUNC = twice, STYPE = integer, INITCOND = '0');
CREATE TRIGGER tidy_name BEFORE INSERT OR UPDATE OF name ON fan FOR EACH ROW EXECUTE FUNCTION tidy();
CREATE TABLE chant (length integer DEFAULT twice(2) CHECK (twice(length) < 100));
CREATE VIEW rich_fan AS SELECT id, name, paid FROM fan WHERE paid > 10 WITH CHECK OPTION;
CREATE MATERIALIZED VIEW fan_count AS SELECT team, count(*) AS fans FROM fan GROUP BY team;
CREATE INDEX ON fan_count (team);
COMMENT ON TYPE mood IS 'After the match';
COMMENT ON FUNCTION twice(integer, integer) IS 'Doubles';
COMMENT ON MATERIALIZED VIEW fan_count IS 'As of last night';
