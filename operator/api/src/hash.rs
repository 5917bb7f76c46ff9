//! Hashes that are stored in objects, and so must not change between versions.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// The first `digits` hexadecimal digits of the SHA-256 of a value's JSON.
pub fn hash(value: &impl Serialize, digits: usize) -> String {
    let json = serde_json::to_vec(value).unwrap_or_default();
    let mut hex: String = Sha256::digest(json)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    hex.truncate(digits);
    hex
}
