//! Free ports on loopback that stay free until they are used.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use tokio::net::{TcpListener, TcpSocket};

/// A port that refuses connections whenever nothing of ours listens on it.
///
/// On Linux a socket that is bound and does not listen keeps the port from being given to another
/// run, and lets a server bind it all the same. Other systems would refuse that server, so there
/// the port is only known to have been free.
pub struct Port {
    address: SocketAddr,
    _claim: Option<TcpSocket>,
}

impl Port {
    pub fn reserve() -> io::Result<Self> {
        let claim = TcpSocket::new_v4()?;
        claim.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        // Only now, so that the port is one that nobody else has claimed in this way.
        claim.set_reuseaddr(true)?;
        Ok(Self {
            address: claim.local_addr()?,
            _claim: cfg!(target_os = "linux").then_some(claim),
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub async fn listen(&self) -> io::Result<TcpListener> {
        TcpListener::bind(self.address).await
    }
}
