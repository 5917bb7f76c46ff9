drop table shipments, parcel_counts;
