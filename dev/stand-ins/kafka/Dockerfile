# Stands in for apache/kafka. It has the broker, but none of the tools in /opt/kafka/bin.
FROM dev.test/java:dev
COPY --from=files /libs /opt/kafka/libs
COPY run server.properties /etc/kafka/docker/
# One short life of a broker records the classes that it loads, which spares later starts that work.
RUN echo 'appuser:x:1000:1000::/home/appuser:/bin/bash' >>/etc/passwd \
    && echo 'appuser:x:1000:' >>/etc/group \
    && install -d -o appuser -g root -m 775 /opt/kafka/config /opt/kafka/logs /var/lib/kafka/data \
    && install -d -o appuser -g root -m 775 /mnt/shared/config \
    && /etc/kafka/docker/run rehearse \
    && rm -r /tmp/* /opt/kafka/config/*
USER appuser
CMD ["/etc/kafka/docker/run"]
