//! The model that Collider's predictions come from.
