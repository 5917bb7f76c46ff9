# Holds a pod's namespaces open.
FROM dev.test/base:dev
USER 65535:65535
ENTRYPOINT ["sleep", "infinity"]
