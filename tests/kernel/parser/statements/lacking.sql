select * from t tablesample system (1)
select * from rows from (f())
select * from f() as x (a int)
select * from f() as (a int)
select * from cast(1 as int)
select * from d.public.t
select 1 group by a, cube (a, b)
select 1 group by grouping sets ((a))
select f(variadic a)
select 1 order by a using <
select substring(a similar b escape c)
select a is document
select a is not nfc normalized
select normalize(a)
select collation for (a)
select current_time
select xmlelement(name a)
select b'01'
select x'ff'
select u&'a'
select u&"a"
select a::bit(3)
select bit '1'
create table t (a text compression pglz)
create table t (a int, exclude using gist (a with =))
create table t (a int) inherits (u)
create table t (a int) partition by range (a)
create table t partition of u default
create table t of u
create table t (a int) using heap
create table t (a int) tablespace s
create table t as execute p
insert into t (a[1]) values (1)
delete from t where current of c
merge into t using u on true when matched then delete
prepare transaction 'x'
commit prepared 'x'
set transaction snapshot 'x'
set a from current
set time zone interval '1' hour
explain create table t as select 1
explain select 1 into t
copy t from program 'true'
copy binary t from stdin
copy t from stdin using delimiters ','
copy t from stdin csv where a
copy (delete from t returning a) to stdout
create extension e
drop owned by u
declare c scroll cursor for select 1
fetch backward 1 from c
listen c
notify c
reindex table t
select * from a join b using (c) as d
select 1 group by distinct rollup (a), rollup (a)
with recursive a as (select 1) search depth first by b set c select 1
with recursive a as (select 1) cycle b set c using d select 1
update t set (a) = (1)
analyze (verbose) t
create table t (a int unique nulls not distinct)
create table t (a int primary key with (fillfactor = 70))
create table t (a int, primary key (a) include (b))
create table t (a int check (true) no inherit)
create view v with (security_barrier) as select 1
create recursive view v (a) as select 1
create index on t (a) include (b)
create unique index on t (a) nulls not distinct
create schema s create table t ()
drop database d with (force)
comment on extension e is 'x'
alter table t add check (true) not valid
alter table t add primary key using index i
alter table t validate constraint c
alter table t set (fillfactor = 70)
alter table t alter a set statistics 5
alter table t alter a drop expression
alter database d set search_path = s
alter default privileges grant all on tables to joe
select array[[1]]
