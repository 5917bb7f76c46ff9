# Stands in for nats, which has no shell either. It lacks upstream's default configuration file.
FROM scratch
COPY --from=files /nats-server /nats-server
ENTRYPOINT ["/nats-server"]
