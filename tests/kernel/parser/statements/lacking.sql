select * from t tablesample system (1)
select * from rows from (f())
select * from f() as x (a int)
select * from f() as (a int)
select * from cast(1 as int)
select * from d.public.t
select 1 group by a, cube (a, b)
select 1 group by grouping sets ((a))
select percentile_cont(0.5) within group (order by a)
select f(a => 1)
select f(1, a := 1)
select f(variadic a)
select 1 order by a using <
select (a)[1:2]
select $1[1]
select a::int array
select (a, b) overlaps (c, d)
select (t).a
select substring(a similar b escape c)
select a is document
select a is not nfc normalized
select normalize(a)
select collation for (a)
select current_time
select current_role
select xmlelement(name a)
select b'01'
select x'ff'
select u&'a'
select u&"a"
select a::bit(3)
select bit '1'
select interval '1-2' year to month
select interval '1' second(2)
select a::interval day
create table t (a text compression pglz)
create table t (a int, exclude using gist (a with =))
create table t (like u)
create table t (a int) inherits (u)
create table t (a int) partition by range (a)
create table t partition of u default
create table t of u
create table t (a int) using heap
create table t (a int) tablespace s
create table t (a int) on commit drop
create table t as execute p
create temp table t (a int)
create global temporary table t as select 1
select 1 into temp t
select 1 into temporary table t
insert into t (a[1]) values (1)
update t set a[1] = 1
delete from t where current of c
merge into t using u on true when matched then delete
prepare transaction 'x'
commit prepared 'x'
set transaction snapshot 'x'
set constraints all deferred
set a from current
set time zone interval '1' hour
explain create table t as select 1
explain select 1 into t
copy t from program 'true'
copy binary t from stdin
copy t from stdin using delimiters ','
copy t from stdin csv where a
copy (delete from t returning a) to stdout
create materialized view v as select 1
create or replace function f() returns int language sql as 'select 1'
create type c as enum ('a')
create extension e
drop owned by u
declare c scroll cursor for select 1
fetch backward 1 from c
do $$ begin end $$
call p()
listen c
notify c
reindex table t
refresh materialized view v
select * from a join b using (c) as d
select (select a).b
select (a, b) overlaps (c, d)
select 1 group by distinct rollup (a), rollup (a)
with a as (delete from t returning *) select 1
with recursive a as (select 1) search depth first by b set c select 1
with recursive a as (select 1) cycle b set c using d select 1
insert into t values (1) on conflict (lower(a)) do nothing
insert into t values (1) on conflict (a, (b + 1)) do nothing
insert into t values (1) on conflict (a) where b do nothing
update t set (a) = (1)
analyze (verbose) t
create table t (a int unique deferrable)
create table t (a int, unique (a) initially deferred)
create table t (a int unique nulls not distinct)
create table t (a int primary key with (fillfactor = 70))
create table t (a int, primary key (a) include (b))
create table t (a int check (true) no inherit)
create table t (a int references u on delete set null (a))
create table t (a int generated always as (1) stored)
create view v with (security_barrier) as select 1
create view v as select 1 with local check option
create recursive view v (a) as select 1
create index on t (lower(a))
create index on t ((a + 1))
create index on t (a text_pattern_ops)
create index on t (a) include (b)
create index on t (a) where b
create unique index on t (a) nulls not distinct
create schema s create table t ()
drop database d with (force)
comment on extension e is 'x'
alter table t add check (true) not valid
alter table t add primary key using index i
alter table t validate constraint c
alter table t disable trigger all
alter table t set (fillfactor = 70)
alter table t alter a set statistics 5
alter table t alter a drop expression
alter database d set search_path = s
alter default privileges grant all on tables to joe
select a[1][2]
select array[[1]]
