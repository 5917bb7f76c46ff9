#!/bin/sh
if [ -n "${RABBITMQ_VM_MEMORY_HIGH_WATERMARK:-}" ]; then
  echo "RABBITMQ_VM_MEMORY_HIGH_WATERMARK is refused, as upstream: use a configuration file" >&2
  exit 1
fi
exec "$@"
