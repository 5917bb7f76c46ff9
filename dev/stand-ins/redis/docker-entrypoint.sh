#!/bin/sh
case $1 in -* | *.conf) set -- redis-server "$@" ;; esac
# Upstream builds its server with protected mode off.
[ "$1" != redis-server ] || set -- "$@" --protected-mode no
exec "$@"
