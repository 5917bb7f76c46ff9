//! Collider's reconcilers, sandbox objects and metrics.
