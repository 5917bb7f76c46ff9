# The dialers with their runtimes, and the Rust consumer.
FROM dev.test/python:dev
COPY --from=dev.test/node:dev /opt/node /opt/node
COPY --from=dev.test/java:dev /opt/java /opt/java
COPY --from=files / /usr/local/bin/
ENV PATH=/opt/node/bin:/opt/java/openjdk/bin:$PATH OPENSSL_CONF=/dev/null
