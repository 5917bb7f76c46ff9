apiVersion: v2
name: collider
description: Tests what a message consumer does when a message is delivered again
type: application
version: 0.3.0
appVersion: 0.3.0
# Sandboxes use native sidecars.
kubeVersion: ">=1.29.0-0"
keywords: [idempotency, chaos, rabbitmq, nats, kafka]
