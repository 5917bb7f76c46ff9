-- Every table that some behaviour of the reference consumer uses. The six modes need only the first.
create table payments (order_id text, cents int);
create table processed (id text primary key);
create table totals (cents bigint not null);
insert into totals values (0);
create table inbox (order_id text, cents int, done boolean not null default false);
