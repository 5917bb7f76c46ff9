FROM dev.test/base:dev
COPY --from=files / /opt/node
# The built-in place of the configuration is the folder in which the package was installed.
ENV PATH=/opt/node/bin:$PATH OPENSSL_CONF=/dev/null
