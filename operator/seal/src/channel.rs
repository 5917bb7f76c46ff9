//! What the guard and the run say to each other. The guard waits for the answer to each message, so
//! one read is one message.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::Receiver;

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::{Deserialize, Serialize};

/// What the guard tells the run.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Message {
    /// The program opens a TCP connection.
    Dials {
        /// Where to.
        address: SocketAddr,
        /// Whether the program itself listens on that port.
        is_own: bool,
    },
    /// With the far end of the connection that the run has just taken.
    Connected,
    /// With a socket that gets the program's datagrams to this address.
    Datagrams(SocketAddr),
    /// A datagram to this address or path has been dropped.
    Dropped(String),
    /// A connection to this path, or of a kind that cannot be followed, has been refused.
    Refused(String),
    /// A call has been refused, since the guard may not read its address.
    Unreadable,
}

/// What the run makes of a connection.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Answer {
    /// It goes where the program has said.
    Pass = b'p',
    /// The run plays its far end.
    Take = b't',
    /// It is refused. This also answers a message that asks nothing.
    Refuse = b'r',
}

/// The guard's end.
pub struct Channel {
    /// For its messages.
    pub socket: UnixStream,
    /// The bytes of the run's answers.
    pub answers: Receiver<u8>,
}

impl Channel {
    /// A run that has gone refuses everything.
    pub fn ask(&self, message: &Message, socket: Option<BorrowedFd<'_>>) -> Answer {
        let text = serde_json::to_vec(message).unwrap_or_default();
        let sent = send(&self.socket, &text, socket);
        let byte = sent.ok().and_then(|_| self.answers.recv().ok());
        let mut answers = [Answer::Pass, Answer::Take].into_iter();
        (answers.find(|one| byte == Some(*one as u8))).unwrap_or(Answer::Refuse)
    }
}

/// Sends some bytes, and a socket with them.
pub fn send(channel: impl AsFd, bytes: &[u8], socket: Option<BorrowedFd<'_>>) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(socket.as_slice()));
    sendmsg(
        channel,
        &[IoSlice::new(bytes)],
        &mut control,
        SendFlags::empty(),
    )?;
    Ok(())
}

/// Reads the guard's next message, with its socket if it has one.
pub fn receive(channel: impl AsFd) -> io::Result<(Message, Option<OwnedFd>)> {
    let mut text = [0; 4096];
    let (length, socket) = read(channel, &mut text)?;
    Ok((serde_json::from_slice(&text[..length])?, socket))
}

/// Reads the run's next byte, with its socket if it has one.
pub fn receive_byte(channel: impl AsFd) -> io::Result<(u8, Option<OwnedFd>)> {
    let mut byte = [0];
    match read(channel, &mut byte)? {
        (0, _) => Err(io::ErrorKind::UnexpectedEof.into()),
        (_, socket) => Ok((byte[0], socket)),
    }
}

fn read(channel: impl AsFd, bytes: &mut [u8]) -> io::Result<(usize, Option<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let room = &mut [IoSliceMut::new(bytes)];
    let received = retry_on_intr(|| recvmsg(&channel, room, &mut control, RecvFlags::empty()));
    let length = received?.bytes;
    let socket = control.drain().find_map(|part| match part {
        RecvAncillaryMessage::ScmRights(mut all) => all.next(),
        _ => None,
    });
    if let Some(socket) = &socket {
        fcntl_setfd(socket, FdFlags::CLOEXEC)?;
    }
    Ok((length, socket))
}
