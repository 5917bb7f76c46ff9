//! Collider's custom resources and their validation.
