create table payments (
  order_id varchar(64) primary key,
  account varchar(64) not null,
  cents int not null
);

create table accounts (
  id varchar(64) primary key,
  points mediumint not null default 0,
  doc json not null default (json_object('balance', 0.00))
);

create table receipts (id bigint primary key, order_id varchar(64) not null unique);

-- What Hibernate makes in place of a sequence.
create table receipts_seq (next_val bigint);
insert into receipts_seq values (1);
