//! Plain requests to the one broker, which leads every partition and coordinates every group.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use collider_wire::MAX_FRAME;
use kafka_protocol::messages::{RequestHeader, ResponseHeader};
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Request, StrBytes};
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// A connection carries one request at a time, so one id will do.
const CORRELATION: i32 = 0x436f_6c6c;

/// Any of the protocol's kinds of name.
pub(super) fn name<T: From<StrBytes>>(text: &str) -> T {
    StrBytes::from_string(text.to_owned()).into()
}

pub(super) struct Sockets {
    address: SocketAddr,
    /// A call takes one out and returns it on success, so a cancelled call leaves none half read.
    idle: Mutex<Vec<TcpStream>>,
}

impl Sockets {
    pub fn new(address: SocketAddr) -> Self {
        Self {
            address,
            idle: Mutex::default(),
        }
    }

    pub async fn call<R: Request>(&self, version: i16, request: R) -> Result<R::Response> {
        self.exchange(version, request).await.with_context(|| {
            let name = std::any::type_name::<R>().rsplit("::").next();
            let name = name.unwrap_or_default();
            format!("sending {name} to Kafka at {}", self.address)
        })
    }

    async fn exchange<R: Request>(&self, version: i16, request: R) -> Result<R::Response> {
        let mut message = Vec::new();
        RequestHeader::default()
            .with_request_api_key(R::KEY)
            .with_request_api_version(version)
            .with_correlation_id(CORRELATION)
            .with_client_id(Some("collider".into()))
            .encode(&mut message, R::header_version(version))?;
        request.encode(&mut message, version)?;
        let length = u32::try_from(message.len())?.to_be_bytes();

        let idle = self.idle.lock().pop();
        let mut stream = match idle {
            Some(stream) => stream,
            None => TcpStream::connect(self.address).await?,
        };
        stream.write_all(&[&length, &message[..]].concat()).await?;
        let length = stream.read_u32().await? as usize;
        ensure!(length <= MAX_FRAME, "the answer is not Kafka's protocol");
        let mut answer = vec![0; length];
        stream.read_exact(&mut answer).await?;
        // The decoder allocates from the counts that it reads, so it must see nothing foreign.
        ensure!(
            answer.starts_with(&CORRELATION.to_be_bytes()),
            "the answer is not Kafka's protocol"
        );
        self.idle.lock().push(stream);

        let mut answer = Bytes::from(answer);
        ResponseHeader::decode(&mut answer, R::Response::header_version(version))?;
        R::Response::decode(&mut answer, version)
    }
}
