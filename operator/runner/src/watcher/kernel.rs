//! Asks Linux about the TCP sockets of the pod's network, as `ss` does. That takes no privilege.

use std::net::Ipv4Addr;
use std::os::fd::OwnedFd;

use anyhow::{Context, Result};
use rustix::io::{Errno, read, write};
use rustix::net::netlink::{SOCK_DIAG, SocketAddrNetlink};
use rustix::net::{AddressFamily, SocketType, bind, socket};
use tokio::net::{TcpSocket, TcpStream, UdpSocket};
use tokio::time::timeout;

use super::socket::{CONNECTING, FAMILIES, Socket, parse, request};
use crate::waits::KUBELET_LAG;

/// `SKNLGRP_INET_TCP_DESTROY` and `SKNLGRP_INET6_TCP_DESTROY`.
const CLOSED_SOCKETS: u32 = 0b101;
/// The kernel fits its datagrams to the reader's buffer, from this size up.
const DATAGRAM: usize = 8192;

pub struct Kernel {
    /// A netlink socket, which is read as any other of datagrams is.
    closings: UdpSocket,
    lists: OwnedFd,
}

impl Kernel {
    /// Fails unless the kernel does tell of a refused connection.
    pub async fn open() -> Result<Self> {
        let open = || socket(AddressFamily::NETLINK, SocketType::DGRAM, Some(SOCK_DIAG));
        let closings = open()?;
        bind(&closings, &SocketAddrNetlink::new(0, CLOSED_SOCKETS))?;
        rustix::io::ioctl_fionbio(&closings, true)?;
        let this = Self {
            closings: UdpSocket::from_std(closings.into())?,
            lists: open()?,
        };
        this.list(CONNECTING)?;
        let tried = timeout(KUBELET_LAG, this.see_a_refusal()).await;
        tried.context("a refused connection was not reported")??;
        Ok(this)
    }

    async fn see_a_refusal(&self) -> Result<()> {
        let deaf = TcpSocket::new_v4()?;
        deaf.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let address = deaf.local_addr()?;
        drop(TcpStream::connect(address).await);
        let is_it = |one: &Socket| one.peer == address && !one.was_answered;
        while !self.closed().await?.iter().any(is_it) {}
        Ok(())
    }

    /// Waits for sockets to be closed. It is safe to cancel.
    pub async fn closed(&self) -> Result<Vec<Socket>> {
        let mut bytes = [0; DATAGRAM];
        let length = match self.closings.recv(&mut bytes).await {
            // Hundreds were closed at once, and the kernel has left some out.
            Err(error) if Errno::from_io_error(&error) == Some(Errno::NOBUFS) => 0,
            result => result?,
        };
        let reply = parse(&bytes[..length]).context("cannot read of a closed socket")?;
        Ok(reply.sockets)
    }

    /// The sockets that are in this state now.
    pub fn list(&self, state: u8) -> Result<Vec<Socket>> {
        let (mut sockets, mut bytes) = (Vec::new(), [0; DATAGRAM]);
        for family in FAMILIES {
            write(&self.lists, &request(family, state))?;
            loop {
                let length = read(&self.lists, &mut bytes)?;
                let reply = parse(&bytes[..length]).context("cannot list the sockets")?;
                sockets.extend(reply.sockets);
                if reply.is_last {
                    break;
                }
            }
        }
        Ok(sockets)
    }
}
