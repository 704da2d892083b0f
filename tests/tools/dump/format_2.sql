-- minidb dump, format 2
-- Load it with `minidb -f FILE` or `psql -v ON_ERROR_STOP=1 -f FILE`.
\if true
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;

BEGIN;
SET LOCAL search_path = pg_catalog;
SET LOCAL TimeZone = 'UTC';
SET LOCAL DateStyle = 'ISO, MDY';
SET LOCAL IntervalStyle = postgres;
SET LOCAL statement_timeout = 0;

CREATE SCHEMA rules;

CREATE COLLATION public.bytes FROM pg_catalog."C";
CREATE COLLATION rules."Any case" (provider = icu, locale = 'und-u-ks-level2', deterministic = false);

  \if :{?MINIDB}
  \else
SET dump.for_postgresql = on; -- minidb refuses this part: give psql -v MINIDB=1
CREATE COLLATION IF NOT EXISTS pg_catalog.utf8mb4_0900_ai_ci (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
  \endif

  \if :{?MINIDB}
CREATE TABLE public.person (
    name text COLLATE rules."Any case" NOT NULL,
    town text CHARACTER SET latin1,
    code text ENCODING 'LATIN1' COLLATE public.bytes
);
  \else
SET dump.for_postgresql = on; -- minidb refuses this part: give psql -v MINIDB=1
CREATE TABLE public.person (
    name text COLLATE rules."Any case" NOT NULL,
    town text,
    code text COLLATE public.bytes
);
  \endif

COPY public.person (name, town, code) FROM stdin;
Åsa	Malmö €	é
\.

ALTER TABLE public.person ADD CONSTRAINT person_pkey PRIMARY KEY (name);
CREATE INDEX person_town_idx ON public.person USING btree (town COLLATE rules."Any case");

ALTER TABLE public.person ADD CONSTRAINT person_town_check CHECK (town <> ('nowhere' COLLATE utf8mb4_0900_ai_ci));

CREATE VIEW public.found (name) AS
  SELECT name
  FROM public.person
  WHERE (town = ('MALMÖ €' COLLATE rules."Any case"));

COMMIT;

  \if :{?MINIDB}
CREATE DATABASE shop TEMPLATE template0 CHARACTER SET latin1 COLLATE latin1_swedish_ci;
  \else
SET dump.for_postgresql = on; -- minidb refuses this part: give psql -v MINIDB=1
CREATE DATABASE shop TEMPLATE template0 ENCODING 'UTF8' LOCALE_PROVIDER icu ICU_LOCALE 'sv-u-ks-level1' LOCALE 'C';
  \endif
\connect shop
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;

BEGIN;
SET LOCAL search_path = pg_catalog;
SET LOCAL TimeZone = 'UTC';
SET LOCAL DateStyle = 'ISO, MDY';
SET LOCAL IntervalStyle = postgres;
SET LOCAL statement_timeout = 0;

  \if :{?MINIDB}
  \else
SET dump.for_postgresql = on; -- minidb refuses this part: give psql -v MINIDB=1
CREATE COLLATION IF NOT EXISTS pg_catalog.latin1_bin FROM pg_catalog."C";
CREATE COLLATION IF NOT EXISTS pg_catalog.latin1_swedish_ci (provider = icu, locale = 'sv-u-ks-level1', deterministic = false);
  \endif

  \if :{?MINIDB}
CREATE TABLE public.item (
    name text,
    note text ENCODING 'UTF8',
    code text COLLATE latin1_bin
);
  \else
SET dump.for_postgresql = on; -- minidb refuses this part: give psql -v MINIDB=1
CREATE TABLE public.item (
    name text COLLATE latin1_swedish_ci,
    note text COLLATE latin1_swedish_ci,
    code text COLLATE latin1_bin
);
  \endif

COPY public.item (name, note, code) FROM stdin;
Öl	日本	x
\.

ALTER TABLE public.item ADD CONSTRAINT item_name_key UNIQUE (name);

COMMIT;

CREATE DATABASE swedish TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER icu ICU_LOCALE 'sv-SE' LOCALE 'C';
\connect swedish
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;

BEGIN;
SET LOCAL search_path = pg_catalog;
SET LOCAL TimeZone = 'UTC';
SET LOCAL DateStyle = 'ISO, MDY';
SET LOCAL IntervalStyle = postgres;
SET LOCAL statement_timeout = 0;

CREATE TABLE public.word (
    w text
);

COPY public.word (w) FROM stdin;
ä
\.

COMMIT;

\endif
