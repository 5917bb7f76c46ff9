//! A stream that both directions of a connection use.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;

use bytes::BytesMut;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, empty, join, split};
use tokio_rustls::TlsAcceptor;
use tokio_util::io::{poll_read_buf, poll_write_buf};

/// Any two-way stream of bytes.
pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<S: AsyncRead + AsyncWrite + Unpin + Send> Stream for S {}

/// The stream, with what has been `read` of it put back.
pub fn rewind(stream: Box<dyn Stream>, read: BytesMut) -> Box<dyn Stream> {
    let (reader, writer) = split(stream);
    Box::new(join(io::Cursor::new(read).chain(reader), writer))
}

/// Each call is safe to cancel. All calls must come from one task, as a stream wakes only one.
pub(super) struct Socket(Mutex<Box<dyn Stream>>);

impl Socket {
    pub fn new(stream: impl Stream + 'static) -> Self {
        Self(Mutex::new(Box::new(stream)))
    }

    /// Reads into the spare room of `buffer`. The end of the stream is an error.
    pub async fn read(&self, buffer: &mut BytesMut) -> io::Result<()> {
        match poll_fn(|cx| poll_read_buf(Pin::new(&mut *self.0.lock()), cx, buffer)).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }

    /// Writes all of `unsent`, and takes out of it whatever has gone.
    pub async fn flush(&self, unsent: &mut BytesMut) -> io::Result<()> {
        while !unsent.is_empty() {
            if poll_fn(|cx| poll_write_buf(Pin::new(&mut *self.0.lock()), cx, unsent)).await? == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
        }
        poll_fn(|cx| Pin::new(&mut *self.0.lock()).poll_flush(cx)).await
    }

    /// Takes a TLS handshake, of which `read` has come already. If that fails or is cancelled, the
    /// stream is closed.
    pub async fn secure(&self, acceptor: &TlsAcceptor, read: BytesMut) -> io::Result<()> {
        let stream = std::mem::replace(&mut *self.0.lock(), Box::new(empty()));
        let secured = acceptor.accept(rewind(stream, read)).await?;
        *self.0.lock() = Box::new(secured);
        Ok(())
    }

    pub async fn shutdown(&self) -> io::Result<()> {
        poll_fn(|cx| Pin::new(&mut *self.0.lock()).poll_shutdown(cx)).await
    }
}
