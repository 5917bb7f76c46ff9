# Stands in for postgres.
FROM dev.test/base:dev
COPY --from=files / /
COPY docker-entrypoint.sh /usr/local/bin/
ENV PATH=$PATH:/usr/lib/postgresql/15/bin PGDATA=/var/lib/postgresql/data
# The entrypoint copies /usr/share/postgresql/initialized, at a tenth of the cost of initdb.
RUN echo 'postgres:x:999:999::/var/lib/postgresql:/bin/bash' >>/etc/passwd \
    && echo 'postgres:x:999:' >>/etc/group \
    && mkdir /docker-entrypoint-initdb.d \
    && install -d -o postgres -g postgres -m 1777 /var/lib/postgresql "$PGDATA" /var/run/postgresql \
    && install -d -o postgres /usr/share/postgresql/initialized \
    && printf '%s\n' "listen_addresses = '*'" 'jit = off' >>/usr/share/postgresql/15/postgresql.conf.sample \
    && chroot --userspec=postgres / initdb --no-sync --wal-segsize=1 /usr/share/postgresql/initialized \
    && chmod -R a+rX /usr/share/postgresql/initialized
STOPSIGNAL SIGINT
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["postgres"]
