# Stands in for redis.
FROM dev.test/base:dev
COPY --from=files / /
COPY docker-entrypoint.sh /usr/local/bin/
RUN echo 'redis:x:999:999::/data:/bin/sh' >>/etc/passwd \
    && echo 'redis:x:999:' >>/etc/group \
    && install -d -o redis -g redis /data
WORKDIR /data
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["redis-server"]
