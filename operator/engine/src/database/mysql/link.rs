//! A connection on which a replica can confirm what it gets, which `mysql_async` cannot do.

use std::net::SocketAddr;

use anyhow::{Result, bail, ensure};
use bytes::{Buf, Bytes, BytesMut};
use collider_api::sandbox::Login;
use mysql_common::constants::CapabilityFlags;
use mysql_common::io::ParseBuf;
use mysql_common::packets::{AuthPlugin, AuthSwitchRequest, HandshakePacket, HandshakeResponse};
use mysql_common::proto::MySerialize;
use mysql_common::scramble::{scramble_native, scramble_sha256};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// A payload of this length goes on in the next packet.
pub const FULL: usize = 0xff_ffff;

const QUERY: u8 = 0x03;

/// A login with `caching_sha2_password` has succeeded, from what the server has cached.
const CACHED: &[u8] = &[1, 3];

pub struct Link {
    socket: TcpStream,
    unread: BytesMut,
    /// The number of the next packet of a login.
    sequence: u8,
}

impl Link {
    /// The same login must have succeeded before, so that the server has its password cached.
    pub async fn open(address: SocketAddr, login: &Login) -> Result<Self> {
        let socket = TcpStream::connect(address).await?;
        socket.set_nodelay(true)?;
        let mut link = Self {
            socket,
            unread: BytesMut::new(),
            sequence: 0,
        };
        let greeting = link.receive().await?;
        let greeting: HandshakePacket = ParseBuf(&greeting).parse(())?;
        let proof = |plugin: &AuthPlugin, nonce: &[u8]| match plugin {
            AuthPlugin::CachingSha2Password => {
                scramble_sha256(nonce, login.password.as_bytes()).map(Vec::from)
            }
            _ => scramble_native(nonce, login.password.as_bytes()).map(Vec::from),
        };
        let plugin = greeting
            .auth_plugin()
            .unwrap_or(AuthPlugin::MysqlNativePassword);
        let capabilities = CapabilityFlags::CLIENT_PROTOCOL_41
            | CapabilityFlags::CLIENT_SECURE_CONNECTION
            | CapabilityFlags::CLIENT_LONG_PASSWORD;
        let mut response = Vec::new();
        HandshakeResponse::new(
            proof(&plugin, &greeting.nonce()),
            (8, 0, 0),
            Some(login.user.as_bytes()),
            None::<&[u8]>,
            Some(plugin),
            capabilities,
            None,
            1 << 30,
        )
        .serialize(&mut response);
        link.send(link.sequence, &response).await?;
        loop {
            match &link.receive().await?[..] {
                [0, ..] => return Ok(link),
                CACHED => {}
                switch @ [0xfe, ..] => {
                    let switch: AuthSwitchRequest = ParseBuf(switch).parse(())?;
                    let answer =
                        proof(&switch.auth_plugin(), switch.plugin_data()).unwrap_or_default();
                    link.send(link.sequence, &answer).await?;
                }
                _ => bail!("the server asks its replica for a kind of login that Collider lacks"),
            }
        }
    }

    /// Runs a statement that returns no rows.
    pub async fn execute(&mut self, sql: &str) -> Result<()> {
        self.command(&[&[QUERY], sql.as_bytes()].concat()).await?;
        self.receive().await.map(drop)
    }

    pub async fn command(&mut self, payload: &[u8]) -> Result<()> {
        self.send(0, payload).await
    }

    /// The payload of the next packet, whatever it is. It is safe to cancel.
    pub async fn packet(&mut self) -> Result<Bytes> {
        loop {
            if let Some(&[a, b, c, sequence]) = self.unread.first_chunk()
                && let len = u32::from_le_bytes([a, b, c, 0]) as usize
                && self.unread.len() >= 4 + len
            {
                self.unread.advance(4);
                self.sequence = sequence.wrapping_add(1);
                return Ok(self.unread.split_to(len).freeze());
            }
            self.unread.reserve(16 << 10);
            let read = self.socket.read_buf(&mut self.unread).await?;
            ensure!(read > 0, "the database closed the connection");
        }
    }

    /// The same, unless it is an error.
    pub async fn receive(&mut self) -> Result<Bytes> {
        let payload = self.packet().await?;
        // Its number and its SQLSTATE come first.
        ensure!(
            payload.first() != Some(&0xff),
            "{}",
            String::from_utf8_lossy(payload.get(9..).unwrap_or_default())
        );
        Ok(payload)
    }

    async fn send(&mut self, sequence: u8, payload: &[u8]) -> Result<()> {
        let [a, b, c, _] = (payload.len() as u32).to_le_bytes();
        let packet = [&[a, b, c, sequence], payload].concat();
        Ok(self.socket.write_all(&packet).await?)
    }
}
