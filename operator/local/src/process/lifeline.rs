//! The plugin's end of its line to a keeper.

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use super::keeper::TERMINATE;
use crate::gateway::Gateway;

/// Dropping it ends the keeper's program.
pub struct Lifeline(UnixStream);

impl Lifeline {
    /// `gateway` answers the keeper's guard, if it has one.
    pub fn new(socket: UnixStream, gateway: Option<Gateway>) -> io::Result<Self> {
        if let Some(gateway) = gateway {
            socket.set_nonblocking(true)?;
            tokio::spawn(gateway.serve(socket.try_clone()?.try_into()?));
        }
        Ok(Self(socket))
    }

    /// Has the program sent SIGTERM.
    pub fn terminate(&self) {
        // This fails only if the keeper has ended, and the program with it.
        let _ = (&self.0).write_all(&[TERMINATE]);
    }
}

impl Drop for Lifeline {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}
