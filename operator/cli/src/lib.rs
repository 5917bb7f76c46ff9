//! The kubectl plugin for Collider.
