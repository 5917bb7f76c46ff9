FROM dev.test/base:dev
COPY --from=files / /
RUN ln -s python3 /usr/bin/python && python -m compileall -q /usr/lib/python3.11
