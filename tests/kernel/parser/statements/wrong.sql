selec 1
hello world
) ) commit
1
select 1; nonsense
select 1 2
select 1,
select , 1
select a, from t
select a b c
select * form t
select a form t
select * from
select * from t,
select * from t, where a
select * from t where
select * from t wher a = 1
select * from t order a
select * from t order by
select * from t group a
select * from t limit 1 order by a
select * from t where a group by a where b
select * from (t)
select * from (select 1)
select * from (values (1))
select * from a left b
select * from select
select * as a from t
select distinct from t
select top 1 * from t
select 1 limit 1, 2
select 1 limit 1 limit 2
(select 1 limit 1) limit 2
(select 1 order by 1) order by 1
select 1 fetch first 1 rows
select (1
select 1)
select ()
select (select 1 2)
select 1 +
select * 1
select 1 = = 2
select 1 < 2 < 3
select 1 = 2 <> 3
select a like b like c
select a like b not like c
select a between 1 and 2 between 3 and 4
select a is distinct from b is null
select a between 1 or 2
select a in ()
select a in 1
select a not null
select a is 1
select 1 !
select 1 year
select 1 as
select 1 as 'a'
select 'a' 'b'
select case end
select case when a end
select case when a then b
select cast(a, int)
select cast(a as 1)
select a::
select a::int(3)
select a::varchar(a)
select a::varchar(-1)
select a::varchar(1.5)
select a::varchar(99999999999)
select a::timestamp with zone
select a::select
select f(,)
select f(a,)
select f(distinct)
select f(distinct *)
select f(*, a)
select coalesce()
select nullif(1)
select nullif(1, 2, 3)
select extract(year, a)
select position(a, b)
select trim()
select current_date()
select left
select a.
select a..b
select .a
select 1..2
select 1a
select 0x10
select 1_000
select 1e
select 1e+
select $1a
select $
select $a
select 'a
select 'a''
select e'a\'
select "a
select ""
select $$a
select $a$b$A$
select /* a /* b */
select `a` from t
select [a] from t
select {a}
select \d
select :a
select a => b
select variadic a
select e'\u0000'
select e'\ud800'
select e'\U00110000'
values
values ()
values 1
table
insert t values (1)
insert into t
insert into t value (1)
insert into t u values (1)
insert into t () values ()
insert into t (a) default values
insert into t values (1) (2)
insert into t set a = 1
update t
update t set a
update t set a = 1 b = 2
update t set a = 1 limit 1
delete t
delete * from t
create
create tabel t (a int)
create table t
create table t (a)
create table t (a int,)
create table t (a int b int)
create table t (a int) as select 1
create table t (a int not)
create table t (a int default)
create table t (a int auto_increment)
create table t (a bool default true and false)
create table t (order int)
create table user (a int)
create table if exists t (a int)
create table a.b.c.d (a int)
create or replace table t (a int)
drop t
drop table
drop table if not exists t
begin isolation level
begin read
begin read only,
start
commit now
set
set a
set a 1
set a = 1 + 1
set a = null
set names utf8
show
show a b
reset
explain
explain () select 1
explain verbose analyze select 1
explain drop table t
explain explain select 1
explain truncate t
copy t
copy t from
copy t from file
copy t from stdin ()
copy t from stdin (format csv) header
copy (select 1) from stdin
describe t
use d
select * from a join b
select * from a cross join b on true
select * from a natural join b using (c)
select * from (a)
select * from (a, b)
select * from a outer join b on true
select 1 order by 1 union select 2
select 1 union
select 1 union with a as (select 1) select 2
with a as (select 1) (with b as (select 2) select 3)
with a as select 1 select 2
select exists (1)
select a = any (1, 2)
select f() over (rows 1)
select f() over (order by a partition by b)
select distinct on a from t
insert into t values (1) on conflict (a) do update
create table t (a int primary)
create table t (a int references u on delete cascade on delete cascade)
create table t (a int, foreign key (a))
create index if not exists on t (a)
create sequence q start a
drop schema a.b
drop database a, b
alter table t
alter table t rename to u, add a int
comment on table t is 1
