//! What JetStream's publishers hear while a stream has no leader: that nobody responds.

use super::op::{self, Op};
use crate::{Direction, Transient};

pub(super) const NO_RESPONDERS: Transient = Transient::before("503");

/// Whether a client has asked in its `CONNECT` to be told. Another one just waits in vain.
pub(super) fn is_wanted(options: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(options).is_ok_and(|all| all["no_responders"] == true)
}

/// A request with the same reply subject that nobody listens to, so that the server itself says so.
pub(super) fn swap(publish: &[u8]) -> Option<Vec<u8>> {
    match op::cut(Direction::ToServer, publish).ok()?? {
        (_, Op::Message(message)) => {
            Some(format!("PUB $COLLIDER.NOBODY {} 0\r\n\r\n", message.reply?).into())
        }
        _ => None,
    }
}
