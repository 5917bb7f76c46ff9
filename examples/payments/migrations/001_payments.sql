create table payments (
  id bigserial primary key,
  order_id uuid not null,
  customer_id text not null,
  cents integer not null,
  paid_at timestamptz not null default now()
);
