create table shipments (order_id bigint primary key, parcels integer not null);
create table parcel_counts (carrier text primary key, parcels integer not null);
insert into parcel_counts values ('post', 0);
