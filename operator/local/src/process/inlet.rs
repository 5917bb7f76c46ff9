//! The way into a program's own server. Its keeper dials it, being in its network, and hands the connection over.

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use async_trait::async_trait;
use collider_seal::{Listeners, receive_byte, send};
use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::TcpStream;

use super::keeper::DIAL;

/// The run's end, on a copy of the lifeline.
pub struct Inlet(pub(super) UnixStream);

#[async_trait]
impl collider_engine::Inlet for Inlet {
    async fn connect(&self, port: u16) -> io::Result<TcpStream> {
        let (ours, theirs) = UnixStream::pair()?;
        send(&self.0, &[DIAL], Some(theirs.as_fd()))?;
        drop(theirs);
        ours.set_nonblocking(true)?;
        let mut line = tokio::net::UnixStream::try_from(ours)?;
        line.write_u16(port).await?;
        let (_, socket) = line
            .async_io(Interest::READABLE, || receive_byte(&line))
            .await?;
        let stream = std::net::TcpStream::from(socket.ok_or(io::ErrorKind::ConnectionRefused)?);
        stream.set_nonblocking(true)?;
        stream.set_nodelay(true)?;
        stream.try_into()
    }
}

/// The keeper's end. A line that it closes with no answer is a refusal.
pub(super) fn answer(mut line: UnixStream, listeners: &Listeners) -> io::Result<()> {
    let mut port = [0; 2];
    line.read_exact(&mut port)?;
    let stream = listeners.dial(u16::from_be_bytes(port))?;
    send(&line, &[0], Some(stream.as_fd()))
}
