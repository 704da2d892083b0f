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
select * from t tablesample system (1)
select * from rows from (f())
select * from f() with ordinality
select * from f() as x (a int)
select * from f() as (a int)
select * from cast(1 as int)
select * from d.public.t
select (select 1)
select ((select 1)) + 1
select (values (1))
select exists (select 1)
select a in (select 1)
select a not in (select 1)
select a = any (select 1)
select a < all (b)
select a not like some (b)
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
select 1 group by a, cube (a, b)
select 1 group by grouping sets ((a))
select 1 group by ()
select grouping(a)
select string_agg(a, ',' order by a)
select percentile_cont(0.5) within group (order by a)
select f(a => 1)
select f(1, a := 1)
select f(variadic a)
select 1 order by a using <
select 1 order by 1 fetch first 1 row with ties
select * from t for update
select * from t order by 1 limit 1 for no key update
select * from t for share limit 1
select array[1]
select array(select 1)
select a[1]
select (a)[1:2]
select $1[1]
select a::int[]
select a::int array
select row(1)
select (1, 2) = (1, 2)
select (a, b) overlaps (c, d)
select (t).a
select a similar to b
select a not similar to b escape c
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
create table t (a int[])
create table t (a int primary key)
create table t (a int not null unique)
create table t (a int constraint c check (a > 0))
create table t (a int references u)
create table t (a int generated always as identity)
create table t (a text compression pglz)
create table t (a int, primary key (a))
create table t (a int, constraint c unique (a))
create table t (a int, check (a > 0))
create table t (a int, foreign key (a) references u)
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
insert into t values (1) on conflict do nothing
insert into t (a) overriding system value values (1)
insert into t (a[1]) values (1)
update t set a = 1 from u
update t set (a, b) = (1, 2)
update t set a[1] = 1
delete from t using u
delete from t where current of c
merge into t using u on true when matched then delete
savepoint s
release s
rollback to savepoint s
commit and chain
prepare transaction 'x'
commit prepared 'x'
set transaction isolation level serializable
set transaction snapshot 'x'
set session characteristics as transaction read only
set role none
set schema 'public'
set constraints all deferred
set session authorization default
reset session authorization
set a from current
set time zone interval '1' hour
explain create table t as select 1
explain analyze execute p
explain select 1 into t
copy t from program 'true'
copy binary t from stdin
copy t from stdin using delimiters ','
copy t from stdin csv where a
copy (delete from t returning a) to stdout
alter table t add b int
create index on t (a)
create unique index i on t (a)
create view v as select 1
create or replace view v as select 1
create materialized view v as select 1
create or replace function f() returns int language sql as 'select 1'
create database d
create schema s
create sequence s
create type c as enum ('a')
create extension e
create user u
drop index i
drop view if exists v
drop database d
drop owned by u
truncate t
vacuum
analyze t
grant select on t to u
revoke all on t from u
prepare p as select 1
execute p
declare c cursor for select 1
fetch 1 from c
close c
comment on table t is 'x'
discard all
do $$ begin end $$
call p()
listen c
notify c
lock t
checkpoint
reindex table t
refresh materialized view v
