#!/bin/bash
# The POSTGRES_* variables and the init folder, as the upstream image documents them.
set -euo pipefail
shopt -s nullglob

# PostgreSQL's programs refuse a user id that has no name.
name_this_user() {
  id -un &>/dev/null && return
  export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=/tmp/passwd NSS_WRAPPER_GROUP=/etc/group
  echo "postgres:x:$EUID:$(id -g)::$PGDATA:/bin/false" >$NSS_WRAPPER_PASSWD
}

create_cluster() {
  mkdir -p "$PGDATA"
  chmod 700 "$PGDATA" || true
  if [[ ${POSTGRES_INITDB_ARGS:---no-sync} == --no-sync ]]; then
    (umask 077 && cp -r /usr/share/postgresql/initialized/. "$PGDATA")
  else
    eval "initdb --username=postgres $POSTGRES_INITDB_ARGS"
  fi
  echo "host all all all ${POSTGRES_HOST_AUTH_METHOD:-scram-sha-256}" >>"$PGDATA/pg_hba.conf"
  {
    echo "alter role postgres password '${POSTGRES_PASSWORD//\'/\'\'}'"
    echo "update pg_authid set rolname = '${POSTGRES_USER//\'/\'\'}' where rolname = 'postgres'"
    [[ $POSTGRES_DB == postgres ]] || echo "create database \"${POSTGRES_DB//\"/\"\"}\" strategy file_copy"
  } | postgres --single -F -c exit_on_error=on postgres >/dev/null
}

run_init_scripts() {
  local scripts=(/docker-entrypoint-initdb.d/*.{sh,sql}) script
  ((${#scripts[@]})) || return 0
  pg_ctl --options="-c listen_addresses=''" start
  for script in /docker-entrypoint-initdb.d/*; do
    case $script in
      *.sh) bash "$script" ;;
      *.sql) psql -v ON_ERROR_STOP=1 -U "$POSTGRES_USER" -d "$POSTGRES_DB" -f "$script" ;;
    esac
  done
  pg_ctl stop
}

[[ $1 != -* ]] || set -- postgres "$@"
if [[ $1 == postgres ]]; then
  if ((EUID == 0)); then
    install -d -o postgres "$PGDATA"
    exec chroot --userspec=postgres / "$0" "$@"
  fi
  name_this_user
  if [[ ! -s $PGDATA/PG_VERSION ]]; then
    [[ ${POSTGRES_HOST_AUTH_METHOD:-} == trust ]] || : "${POSTGRES_PASSWORD:?must be set}"
    export POSTGRES_USER=${POSTGRES_USER:-postgres} POSTGRES_PASSWORD=${POSTGRES_PASSWORD:-}
    export POSTGRES_DB=${POSTGRES_DB:-$POSTGRES_USER}
    create_cluster
    run_init_scripts
  fi
fi
exec "$@"
