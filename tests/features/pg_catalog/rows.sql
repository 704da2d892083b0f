-- Rows for the tables of the other two scripts, and objects that a backup must make in a particular order.
INSERT INTO team (name, motto) VALUES ('Åre', E'tab\there'), ('Bro', NULL);
INSERT INTO player (team, name, wage, joined) VALUES (1, 'Ada', 10, '2024-01-02 03:04'), (2, 'Bo', 20, NULL);
INSERT INTO shop."Odd ""Name" ("Größe", team, name) VALUES ('XL', 1, 'Ada');
INSERT INTO nothing DEFAULT VALUES;
INSERT INTO chant DEFAULT VALUES;
INSERT INTO fan (id, name, mood, paid, tags, profile, raw, owes, words, team) VALUES
    ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', ' Cy ', 'it''s fine', 12.5, '{a,"b c",NULL}', '{"b": [1, 2.50], "a": null}',
     '{"b":  1}', 1234.5, 'cat:2 a:1A', 1),
    ('00000000-0000-0000-0000-000000000001', 'Di', DEFAULT, DEFAULT, DEFAULT, NULL, NULL, NULL, NULL, NULL);
SELECT nextval('shop.ticket'), nextval('shop.ticket');
REFRESH MATERIALIZED VIEW fan_count;

CREATE COLLATION shop.any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
ALTER TABLE chant ADD title text COLLATE shop.any_case, ADD ticket integer DEFAULT nextval('shop.ticket') * 0;
CREATE VIEW z_mottoes (club, words, players) AS  -- this needs the primary key, which a backup adds last
    SELECT team.name, motto, count(*) FROM team JOIN player ON player.team = team.id GROUP BY team.id;
CREATE VIEW a_clubs (club, size) AS SELECT club, players FROM z_mottoes ORDER BY words;
CREATE MATERIALIZED VIEW a_fan_total AS SELECT sum(fans) AS fans FROM fan_count;
CREATE MATERIALIZED VIEW unfilled AS SELECT 1 AS one WITH NO DATA;
GRANT SELECT (name), INSERT ON fan TO PUBLIC;
GRANT USAGE ON SCHEMA shop TO PUBLIC;
REVOKE EXECUTE ON FUNCTION all_fans() FROM PUBLIC;
