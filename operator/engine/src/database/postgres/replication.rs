//! A connection in replication mode, which `tokio-postgres` cannot open.

use std::net::SocketAddr;

use anyhow::{Context, Result, bail, ensure};
use bytes::{Buf, BufMut, Bytes, BytesMut};
use collider_sandbox::Logins;
use collider_wire::MAX_FRAME;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::{ErrorResponseBody, Header, Message};
use postgres_protocol::message::frontend;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_postgres::fallible_iterator::FallibleIterator;

/// The name of the slot and of the publication, and the name by which `synchronous_standby_names` knows this connection.
pub const STANDBY: &str = "collider_changes";
const COPY_BOTH: u8 = b'W';

pub struct Replication<S = TcpStream> {
    socket: S,
    unread: BytesMut,
    /// How much is left of a message that is too long to keep.
    skipping: usize,
}

/// What the server sends. A position is one in its log.
#[derive(Debug, PartialEq)]
pub enum Packet {
    Data {
        position: u64,
        bytes: Bytes,
    },
    Oversized,
    /// It has sent all there is up to here.
    Keepalive {
        position: u64,
    },
}

enum Incoming {
    Message(Message),
    Streaming,
    Oversized,
}

impl Replication {
    /// Logs in, and asks for every commit from now on. The slot goes with the connection.
    pub async fn open(address: SocketAddr, logins: &Logins, has_messages: bool) -> Result<Self> {
        let socket = TcpStream::connect(address).await?;
        socket.set_nodelay(true)?;
        let mut link = Self::over(socket);
        link.log_in(logins).await?;
        let create = "TEMPORARY LOGICAL pgoutput NOEXPORT_SNAPSHOT";
        let create = format!("CREATE_REPLICATION_SLOT {STANDBY} {create}");
        link.send(|out| frontend::query(&create, out)).await?;
        while !matches!(
            link.receive().await?,
            Incoming::Message(Message::ReadyForQuery(_))
        ) {}
        let messages = if has_messages {
            ", messages 'true'"
        } else {
            ""
        };
        let options = format!("proto_version '1', publication_names '{STANDBY}'{messages}");
        let start = format!("START_REPLICATION SLOT {STANDBY} LOGICAL 0/0 ({options})");
        link.send(|out| frontend::query(&start, out)).await?;
        while !matches!(link.receive().await?, Incoming::Streaming) {}
        Ok(link)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> Replication<S> {
    fn over(socket: S) -> Self {
        Self {
            socket,
            unread: BytesMut::new(),
            skipping: 0,
        }
    }

    /// It is safe to cancel.
    pub async fn next(&mut self) -> Result<Packet> {
        loop {
            let mut data = match self.receive().await? {
                Incoming::Message(Message::CopyData(body)) => body.into_bytes(),
                Incoming::Oversized => return Ok(Packet::Oversized),
                _ => continue,
            };
            let (tag, position) = (data.try_get_u8()?, data.try_get_u64()?);
            if tag == b'k' {
                return Ok(Packet::Keepalive { position });
            }
            // The end of the log and the time follow.
            data.try_get_u128()?;
            return Ok(Packet::Data {
                position,
                bytes: data,
            });
        }
    }

    /// Lets the commits up to this position become visible.
    pub async fn confirm(&mut self, position: u64) -> Result<()> {
        let mut status = BytesMut::from(&b"r"[..]);
        // Written, flushed and applied; then the time, and that no answer is wanted.
        for _ in 0..3 {
            status.put_u64(position);
        }
        status.put_bytes(0, 9);
        self.send(|out| frontend::CopyData::new(status).map(|data| data.write(out)))
            .await
    }

    async fn log_in(&mut self, logins: &Logins) -> Result<()> {
        let (user, password) = (&logins.database.user, logins.database.password.as_bytes());
        let parameters = [
            ("user", user.as_str()),
            ("database", &logins.database_name),
            ("replication", "database"),
            ("application_name", STANDBY),
            ("client_encoding", "UTF8"),
            // A held commit is silence, for as long as a fault lasts.
            ("wal_sender_timeout", "0"),
            ("DateStyle", "ISO"),
            ("bytea_output", "hex"),
        ];
        self.send(|out| frontend::startup_message(parameters, out))
            .await?;
        let mut scram = ScramSha256::new(password, ChannelBinding::unsupported());
        loop {
            let Incoming::Message(message) = self.receive().await? else {
                continue;
            };
            match message {
                Message::AuthenticationSasl(_) => {
                    let first = scram.message();
                    self.send(|out| frontend::sasl_initial_response(SCRAM_SHA_256, first, out))
                        .await?;
                }
                Message::AuthenticationSaslContinue(body) => {
                    scram.update(body.data())?;
                    self.send(|out| frontend::sasl_response(scram.message(), out))
                        .await?;
                }
                Message::AuthenticationMd5Password(body) => {
                    let hash = md5_hash(user.as_bytes(), password, body.salt());
                    self.send(|out| frontend::password_message(hash.as_bytes(), out))
                        .await?;
                }
                Message::AuthenticationCleartextPassword => {
                    self.send(|out| frontend::password_message(password, out))
                        .await?;
                }
                Message::ReadyForQuery(_) => return Ok(()),
                _ => {}
            }
        }
    }

    async fn send(
        &mut self,
        write: impl FnOnce(&mut BytesMut) -> std::io::Result<()>,
    ) -> Result<()> {
        let mut out = BytesMut::new();
        write(&mut out)?;
        Ok(self.socket.write_all(&out).await?)
    }

    async fn receive(&mut self) -> Result<Incoming> {
        loop {
            let skipped = self.skipping.min(self.unread.len());
            self.unread.advance(skipped);
            self.skipping -= skipped;
            if let Some(header) = Header::parse(&self.unread)? {
                let len = header.len() as usize + 1;
                if header.tag() == COPY_BOTH || len > MAX_FRAME {
                    self.skipping = len;
                    return Ok(match header.tag() {
                        COPY_BOTH => Incoming::Streaming,
                        _ => Incoming::Oversized,
                    });
                }
                match Message::parse(&mut self.unread)? {
                    Some(Message::ErrorResponse(body)) => bail!("{}", complaint(&body)?),
                    Some(message) => return Ok(Incoming::Message(message)),
                    None => {}
                }
            }
            self.unread.reserve(16 << 10);
            let read = self.socket.read_buf(&mut self.unread).await?;
            ensure!(read > 0, "the database closed the connection");
        }
    }
}

fn complaint(body: &ErrorResponseBody) -> Result<String> {
    let message = body.fields().find(|field| Ok(field.type_() == b'M'))?;
    let message = message.context("the database refused, and did not say why")?;
    Ok(String::from_utf8_lossy(message.value_bytes()).into_owned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn line(position: u64, text: &[u8]) -> Vec<u8> {
        let len = (text.len() as u32 + 29).to_be_bytes();
        [
            b"d",
            &len[..],
            b"w",
            &position.to_be_bytes(),
            &[0; 16],
            text,
        ]
        .concat()
    }

    /// All packets in `bytes`, which arrive in pieces, and the most that was buffered.
    fn read(bytes: Vec<u8>, piece: usize) -> (Vec<Packet>, usize) {
        let runtime = tokio::runtime::Builder::new_current_thread().build();
        runtime.unwrap().block_on(async {
            let (ours, mut theirs) = tokio::io::duplex(piece);
            tokio::spawn(async move { theirs.write_all(&bytes).await });
            let (mut link, mut packets, mut most) = (Replication::over(ours), Vec::new(), 0);
            while let Ok(packet) = link.next().await {
                packets.push(packet);
                most = most.max(link.unread.capacity());
            }
            (packets, most.max(link.unread.capacity()))
        })
    }

    #[test]
    fn a_line_past_the_limit_is_skipped_and_not_kept() {
        let bytes = [line(1, &vec![b'x'; MAX_FRAME]), line(2, b"COMMIT 7")].concat();
        let (packets, most) = read(bytes, 64 << 10);
        let (position, bytes) = (2, "COMMIT 7".into());
        assert_eq!(
            packets,
            [Packet::Oversized, Packet::Data { position, bytes }]
        );
        assert!(most < 1 << 20, "{most}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), ..Default::default() })]

        #[test]
        fn lines_come_whole_however_they_are_split_or_cut(
            texts in prop::collection::vec(any::<Vec<u8>>(), 1..5),
            piece in 1..40usize,
            cut in 0..20usize,
        ) {
            let mut bytes: Vec<u8> = texts.iter().flat_map(|text| line(9, text)).collect();
            bytes.truncate(bytes.len() - cut);
            let whole = &texts[..texts.len() - usize::from(cut > 0)];
            let packet = |text: &Vec<u8>| Packet::Data { position: 9, bytes: text.clone().into() };
            prop_assert_eq!(read(bytes, piece).0, Vec::from_iter(whole.iter().map(packet)));
        }

        #[test]
        fn noise_is_survived_in_bounded_memory(
            messages in prop::collection::vec((any::<u8>(), any::<Vec<u8>>(), -2..3i32), 0..6),
        ) {
            let framed = messages.iter().flat_map(|(tag, body, off)| {
                let tag = if tag % 2 == 0 { b'd' } else { *tag };
                [&[tag][..], &(body.len() as i32 + 4 + off).to_be_bytes(), body].concat()
            });
            prop_assert!(read(framed.collect(), 7).1 <= 2 * MAX_FRAME);
        }
    }
}
