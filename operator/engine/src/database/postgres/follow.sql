-- Has the log show every change of every table, with its old row, also of those that are made later.
-- It writes to the catalog, since ALTER TABLE needs a lock that a consumer which idles in a
-- transaction never gives up. The functions are in pg_catalog, where no migration tool looks.

create function pg_catalog.collider_follow_tables() returns void
language plpgsql security definer set search_path = pg_catalog as $$
declare
  version int := current_setting('server_version_num');
  unlogged regclass;
begin
  -- PostgreSQL 18 refuses to log whole rows that have a virtual column. Those are logged by their key.
  update pg_class set relreplident = wanted
  from (
    select oid as id, case
      when version >= 180000 and exists (select from pg_attribute where attrelid = pg_class.oid and attgenerated = 'v')
      then 'd' else 'f' end::"char" as wanted
    from pg_class where relkind in ('r', 'p') and relpersistence <> 't' and oid >= 16384
  ) as tables
  where oid = id and relreplident <> wanted;

  -- An update fails if whole rows are logged and a publication leaves a column out.
  if version >= 150000 then
    update pg_publication_rel set prattrs = null where prattrs is not null;
  end if;
  if version >= 180000 then
    update pg_publication set pubgencols = 's' where pubgencols <> 's';
  end if;

  for unlogged in select oid from pg_class where relkind = 'r' and relpersistence = 'u' order by oid loop
    begin
      execute format('alter table %s set logged', unlogged);
    exception when others then
      -- The run reports a table that stays unlogged.
    end;
  end loop;
end $$;

-- What the log does not say of a table: its primary key, and the topmost table that it is a part of.
create function pg_catalog.collider_tables() returns text
language sql security definer set search_path = pg_catalog as $$
  with recursive line (child, parent, depth) as (
    select inhrelid, inhparent, 1 from pg_inherits
    union all
    select child, inhparent, depth + 1 from line join pg_inherits on inhrelid = parent)
  select coalesce(json_object_agg(own.oid, json_build_object(
    'key', array(
      select attname from pg_index join pg_attribute on attrelid = indrelid and attnum = any(indkey)
      where indisprimary and indrelid = own.oid order by attnum),
    'parent', (
      select array[nspname, relname] from line
      join pg_class on pg_class.oid = parent join pg_namespace on pg_namespace.oid = relnamespace
      where child = own.oid order by depth desc limit 1)))::text, '{}')
  from pg_class as own where relkind = 'r' and relpersistence <> 't' and oid >= 16384
$$;

create function pg_catalog.collider_after_ddl() returns event_trigger
language plpgsql security definer set search_path = pg_catalog as $$
begin
  perform collider_follow_tables();
  if exists (select from pg_event_trigger_ddl_commands() where object_type = 'table' and schema_name <> 'pg_temp') then
    perform pg_logical_emit_message(true, 'collider', collider_tables());
  end if;
end $$;

create event trigger collider_after_ddl on ddl_command_end execute function pg_catalog.collider_after_ddl();
alter event trigger collider_after_ddl enable always;

create publication collider_changes for all tables;
