# Stands in for ghcr.io/shopify/toxiproxy, which has no shell either.
FROM scratch
COPY --from=files /toxiproxy /toxiproxy
ENTRYPOINT ["/toxiproxy"]
CMD ["-host=0.0.0.0"]
