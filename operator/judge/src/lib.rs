//! A run's history, its scenario plan and its verdict.
