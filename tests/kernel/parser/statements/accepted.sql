;;
select
select from t
select all from t where true
select distinct a, b from t
select *, t.*, public.t.*, public.t.a, t.select, t.from from t
select 1 a, 2 as from, 3 "B", 4 and, 5 at, 6 not, 7 is, 8 in, 9 like, 10 between, 11 collate, 12 operator, 13 escape
select name, value, text, date, time, year, index, key, level, type, position, interval, timestamp, values from t
select extract, substring, trim, coalesce, row, exists, double, precision, national, char, bit, current from t
select - - 1, + 1, @ a, ~ a, |/ a, a || b, a << 1, a ^ b ^ c, a % b, a !~* b, a != b, a+-1, a<-1, a*-b, a<=-1
select a operator(pg_catalog.+) b, a operator(*) b, operator(pg_catalog.-) a
select a is null is not null, a isnull, a notnull, a is not true, a is unknown, a is not distinct from b
select a between 1 and 2 and b not between symmetric 1 + 1 and 2 or c between asymmetric 1 and 2
select a in (1), a not in (1, 2), a in (1) in (true), a = not b, not not a, a < b is true
select a like b, a not like b escape c, a ilike b || c escape d || e, a not ilike b
select case when a then b end, case a when 1 then 2 when 3 then 4 else 5 end
select a collate "C", a collate pg_catalog."C", a at time zone 'UTC' at time zone b
select f(), f(*), f(all a), f(distinct a, b), pg_catalog.f(a), left(a, 1), count(*) filter (where a), "F"(1)
select extract(year from a), extract('day' from a), extract(epoch from a), extract("dow" from a)
select substring(a from 1), substring(a for 1), substring(a from 1 for 2), substring(a for 2 from 1), substring(a, 1)
select position('a' || b in c), overlay(a placing b from 1), overlay(a placing b from 1 for 2), overlay(a, b, 1)
select trim(a), trim(a, b), trim(both a), trim(from a), trim(leading from a), trim(trailing 'x' from a), trim(a from b)
select coalesce(a), nullif(a, b), greatest(a, b), least(a, b, c)
select current_date, current_timestamp, current_timestamp(2), localtime, localtime(0), localtimestamp(1)
select current_user, session_user, user, current_catalog, current_schema, current_schema()
select a::int, a::integer::bigint, a::smallint, a::real, a::float, a::float(10), a::double precision, a::boolean
select a::dec, a::decimal(5), a::numeric(5, -2), a::pg_catalog.int4, a::"int4", a::double, a::interval(3)
select a::char, a::character(2), a::char varying, a::national character varying(3), a::nchar(2), a::varchar(1)
select a::time, a::time(2) without time zone, a::timestamp with time zone, a::timestamp(0) with time zone, a::timetz
select date '2024-01-02', time '1:00', timestamp(2) with time zone 'x', double precision '1', char 'ab', bpchar(3) 'a'
select int '1', numeric(3, 1) '1', pg_catalog.date 'x', interval '1', interval '1' day, interval(2) '1', n'abc'
select 1., .5, 1e3, 1.5E-3, 00012, $1, $1::int, 'it''s', e'\'', $$a'b$$, $x$ $$ $x$, "a""b", é, a$1, _a
select /* a /* b */ c */ 1 -- d
select 1 +/* c */ 2 *2-- c
select * from only t as u (a, b)
select * from only (t)
select * from public.t * u
select * from generate_series(1, 2) g (n)
select * from pg_catalog.generate_series(1, 2)
select * from coalesce(1, 2) as c
select * from current_date
select * from (select 1) s
select * from (((select 1))) as s (a)
select * from (values (1), (2)) v
select * from ((table t) order by 1) v
select a from t group by a, b + 1 having count(*) > 1
select from t having true
select a from t group by all a, rollup, cube
select a from t group by distinct a
select a from t order by a asc, b desc, c nulls first, d desc nulls last, nulls
select 1 limit 1 offset 2
select 1 offset 2 limit all
select 1 offset 2 rows fetch first 3 rows only
select 1 fetch next row only
select 1 fetch first (1 + 1) row only offset 1 row
select 1 fetch first -1 rows only
(select 1)
((select 1 order by 1) limit 1) offset 1
values (1, 2), (3, default) order by 1 limit 1
table t
table only t order by a
select 1 as a into u
select distinct a into unlogged table u from t where a order by 1 limit 1
insert into t values (1)
insert into public.t as u (a, values) values (1, default), (2, 3) returning *, a as b
insert into t default values returning a
insert into t (select 1)
insert into t (values (1))
insert into t (a) (select 1) order by 1
insert into t select returning a
insert into t table u
update t set a = 1
update only t u set a = default, set = 2 where a returning u.*
update t as set set a = 1
update set set set = 1
delete from t
delete from t u where a returning a
create table t ()
create table if (if int)
create table if not exists public.t (a int not null default 1 + 2, b text collate "C" null, exclude date)
create table t (a int constraint n not null not null, b int default null null, c bool default 1 < 2 not null)
create unlogged table t (a time with time zone) with (fillfactor = 70, toast.autovacuum_enabled = false, oids)
create table t (a int) without oids
create table t as select 1
create table if not exists t (a, b) with (fillfactor = 70) as values (1, 2) with no data
create table t as select a::time with data
create table t as select * from f() with data
create table t as (select 1)
drop table t
drop table if exists t, public.u cascade
drop table if restrict
begin
begin work isolation level serializable, read only not deferrable
begin transaction isolation level read uncommitted read write deferrable
start transaction isolation level repeatable read
commit; end work; commit transaction and no chain; rollback; abort transaction
set a = 1
set session a.b to 'x', y, -1.5, +2, on, off, true, "Z"
set local a = default
set local = 1
set session session to left
set time zone 'UTC'
set local time zone local
set time zone utc
set time zone -0
set names 'utf8'
set names
set role = 1
reset all; reset a; reset time zone; reset transaction isolation level
show all; show a.b; show time zone; show transaction isolation level; show time
deallocate a; deallocate prepare a; deallocate all; deallocate prepare all; deallocate prepare
explain select 1
explain analyze verbose insert into t values (1)
explain analyse update t set a = 1
explain verbose delete from t
explain (analyze, verbose false, costs off, format json, timing 0, analyse 'on') select 1
explain (select 1)
explain (values (1))
copy t from stdin
copy public.t (a, b) from 'file' with (format csv, header, null '', force_not_null (a, "B"), delimiter e'\t')
copy t to stdout with csv header delimiter as ';' null 'x' quote '"' escape as '\' force quote * encoding 'utf8'
copy t from stdin binary freeze force not null a, b force null c
copy t to 'file' (force_quote *)
copy (select 1) to stdout with
select * from a, b
select * from a x, f() y, c where true
select * from a join b on true
select * from a x inner join b using (c)
select * from a left outer join b on true
select * from a natural full join b
select * from a cross join b
select * from (a right join b on true) j
select * from ((select 1) s join b on true)
select * from lateral f()
select (select 1)
select ((select 1)) + 1
select (values (1))
select exists (select 1)
select a in (select 1)
select a not in (select 1)
select a = any (select 1)
with a as (select 1) select 1
with recursive a (n) as (select 1) select 1
with time as (select 1) delete from t
insert into t with a as (select 1) select 1
create table t as with a as (select 1) select 1
select 1 union select 2
(select 1) intersect all (select 2)
values (1) except table t
select * from (select 1 union select 2) s
select sum(a) over ()
select sum(a) filter (where b) over w from t
select 1 from t window w as ()
select 1 from t having true window w as ()
select distinct on (a) a from t
select 1 group by rollup (a)
select 1 group by ()
select grouping(a)
select string_agg(a, ',' order by a)
select 1 order by 1 fetch first 1 row with ties
select row(1)
select (1, 2) = (1, 2)
select a similar to b
select a not similar to b escape c
create table t (a int primary key)
create table t (a int not null unique)
create table t (a int constraint c check (a > 0))
create table t (a int references u)
create table t (a int generated always as identity)
create table t (a int, primary key (a))
create table t (a int, constraint c unique (a))
create table t (a int, check (a > 0))
create table t (a int, foreign key (a) references u)
insert into t values (1) on conflict do nothing
insert into t (a) overriding system value values (1)
update t set a = 1 from u
update t set (a, b) = (1, 2)
delete from t using u
set schema 'public'
alter table t add b int
create index on t (a)
create unique index i on t (a)
create view v as select 1
create or replace view v as select 1
create database d
create schema s
create sequence s
drop index i
drop view if exists v
drop database d
truncate t
analyze t
comment on table t is 'x'
select * from a join b join c on true on true left join d using (x, y) natural right outer join e, (f cross join g) h (i)
select * from ((a join b on true)), ((select 1) union (select 2)) s, a left join lateral f(a.x) g on left(b, 1) = c
select s.t.a, s.t.* from s.t
select ((select 1), 2), a in ((select 1)), a in ((select 1), 2), a in ((select 1) union select 2), not exists (table t)
select (a, b) in ((1, 2)), (a, b) not in (select 1, 2), row(), row(a, b) is null, (a, b) < all (values (1, 2))
select a = any (array[1, 2]), a <> all ((array['a'::varchar])::text[]), a not ilike some (array[b]) and c
select a operator(pg_catalog.=) any (select 1), a + 1 > all ((select 1)) is true, a like any (select b)
select 1 union all select 2 intersect distinct (select 3 order by 1 limit 1) except all values (4) order by 1 offset 1
with recursive a as materialized (select 1), b (c) as not materialized ((table a)) (select 1) order by 1 limit 1
with recursive as (select 1) select 1
with a as (select 1) insert into t with b as (select 2) select 3
explain with a as (select 1) update t set a = 1 from u join v on true, w where true returning *
select f() over (w partition by a, b order by c desc nulls last rows between 1 preceding and unbounded following)
select f() over (range unbounded preceding exclude no others), f() over (groups current row exclude current row)
select f() over (rows between current row and '1 day'::interval following exclude ties), f(distinct a order by a) over w
select 1 from t group by a, rollup ((a, b), c), () having grouping(a, b) = 0 window v as (), w as (v order by a)
select 1 group by distinct a, b
insert into t as u (a) overriding user value select 1 on conflict (a, b) do update set a = excluded.a where true returning a
insert into t select * from a join b on true on conflict on constraint c do update set (a, b) = row(1, default)
insert into t default values on conflict (a) do nothing
update t set (a, b) = (select 1, 2), c = 3, (d) = (select * from u)
delete from t u using a, b join c using (d) where true returning *
analyze
analyse verbose s.t (a, b), u
create table t (a int constraint k primary key not deferrable initially immediate not null, b int unique nulls distinct)
create table t (a int default 1 references s.u (b) match full on update set default on delete no action check (a > 0))
create table t (a int generated by default as identity (start with -1 increment by 2 no minvalue sequence name s.q))
create table t (constraint f foreign key (a, b) references u match simple on delete cascade on update restrict not deferrable)
create table t (exclude int, primary key (exclude) with (fillfactor = 70))
create or replace view s.v (a, b) as with c as (select 1) select 1, 2 order by 1
create unique index concurrently if not exists i on only s.t using btree (a collate "C" desc nulls last, (b)) with (fillfactor = 70)
create unlogged sequence if not exists s.q as smallint increment 1 minvalue -9 maxvalue +9 start 1 cache 1 no cycle owned by none
create schema if not exists s authorization current_user
create schema authorization joe
create database d with template = template0 encoding 'UTF8' locale_provider = libc owner default connection limit -1
drop index concurrently if exists s.i, j restrict
drop sequence q cascade
drop schema if exists a, b cascade
truncate table only t, u restart identity cascade
truncate t continue identity restrict
comment on column s.t.a is null
comment on constraint c on s.t is 'x'
comment on schema s is ''
alter table if exists only t add column if not exists a int not null, add constraint c check (true), drop if exists b cascade
alter table t drop constraint if exists c restrict, alter a set default 1 + 1, alter column a drop default, owner to joe
alter table t alter a set not null, alter a drop not null, alter a set data type text collate "C" using a::text, alter a type int
alter table t alter a add generated always as identity (cache 1), alter a drop identity
alter table t rename a to b
alter table t rename constraint a to b
alter view if exists v rename column a to b
alter view v set schema s
alter index i rename to j
alter sequence q restart cycle owned by s.t.a
alter sequence if exists q restart with 5 no maxvalue
alter sequence q owner to session_user
alter schema s rename to t
alter database d owner to joe
alter table t alter a restart with 5 set generated always set no cycle
alter table t alter a drop identity if exists
select * from t for update
select * from t order by 1 limit 1 for no key update
select * from t for share limit 1
savepoint s
release s
rollback to savepoint s
commit and chain
set transaction isolation level serializable
set session characteristics as transaction read only
vacuum
with a as (select 1) select 1 for update
select * from t, u for key share of t, u nowait for update skip locked offset 1
vacuum full freeze verbose analyze t (a), u
select * from f() with ordinality
select a < all (b)
select a not like some (b)
select array[1]
select array(select 1)
select a[1]
select a::int[]
create table t (a int[])
select * from a, lateral (select 1) b
select a = any ($1)
select a = any ('{1}'::int[])
select a = any (array[]::int[])
select (array[1])[1]
select array[1]::text
