//! Reads what an SMTP client says. The dialect and the stub both use it, so they agree on what is a mail.

use smtp_proto::{AUTH_LOGIN, AUTH_PLAIN, Error, Request};

use crate::{MAX_KEPT, TLS_HANDSHAKE};

/// How much of a command is looked at.
const MAX_COMMAND: usize = 2048;
/// How many of a mail's recipients are kept.
const MAX_RECIPIENTS: usize = 100;

/// Something that the server owes one reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Said {
    /// `EHLO` or `HELO`.
    Hello {
        /// Whether the client can read a list of extensions.
        extended: bool,
    },
    /// `AUTH PLAIN` or `AUTH LOGIN`.
    Login {
        /// The challenges that the client waits for, in base64.
        challenges: &'static [&'static str],
    },
    /// `DATA`. What follows is read as a mail.
    Data,
    /// The end of a mail.
    Mail {
        /// Those of the envelope.
        recipients: Vec<String>,
        /// The start of the mail, with its dots unstuffed.
        data: Vec<u8>,
    },
    /// `STARTTLS`.
    StartTls,
    /// The first byte of a TLS handshake.
    Handshake,
    /// `QUIT`.
    Quit,
    /// Another command that a server would simply accept.
    Routine,
    /// Any other line.
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    Commands,
    Data,
    /// Inside a `BDAT`.
    Chunk {
        left: usize,
        last: bool,
    },
}

/// One connection's client. It takes any bytes in any pieces, and keeps a bounded part of them.
#[derive(Debug, Default)]
pub struct Reader {
    mode: Mode,
    line: Vec<u8>,
    recipients: Vec<String>,
    data: Vec<u8>,
}

impl Reader {
    /// Reads up to the end of the first thing said, or else all, and returns how many bytes that was.
    pub fn read(&mut self, bytes: &[u8]) -> (usize, Option<Said>) {
        let (mut rest, mut said) = (bytes, None);
        while said.is_none() && !rest.is_empty() {
            let len;
            (len, said) = match self.mode {
                Mode::Chunk { left, last } => {
                    let len = rest.len().min(left);
                    keep(&mut self.data, &rest[..len], MAX_KEPT);
                    (len, self.chunk(left - len, last))
                }
                Mode::Commands if self.line.is_empty() && rest[0] == TLS_HANDSHAKE => {
                    (1, Some(Said::Handshake))
                }
                Mode::Commands | Mode::Data => self.read_line(rest),
            };
            rest = &rest[len..];
        }
        (bytes.len() - rest.len(), said)
    }

    pub(super) fn awaits_command(&self) -> bool {
        self.mode == Mode::Commands && self.line.is_empty()
    }

    /// The server has refused `DATA`, so commands follow.
    pub(super) fn expect_commands(&mut self) {
        self.mode = Mode::Commands;
        self.data = Vec::new();
    }

    fn read_line(&mut self, bytes: &[u8]) -> (usize, Option<Said>) {
        let end = memchr::memchr(b'\n', bytes);
        let len = end.map_or(bytes.len(), |end| end + 1);
        let room = match self.mode {
            Mode::Data => (MAX_KEPT - self.data.len()).max(MAX_COMMAND),
            _ => MAX_COMMAND,
        };
        keep(&mut self.line, &bytes[..len], room);
        if end.is_none() {
            return (len, None);
        }
        let line = std::mem::take(&mut self.line);
        let said = match &line[..] {
            _ if self.mode != Mode::Data => self.command(line),
            b".\r\n" | b".\n" => Some(self.mail()),
            [b'.', text @ ..] | text => {
                keep(&mut self.data, text, MAX_KEPT);
                None
            }
        };
        (len, said)
    }

    fn command(&mut self, mut line: Vec<u8>) -> Option<Said> {
        if !line.ends_with(b"\n") {
            line.push(b'\n');
        }
        let is = |verb: &[u8]| line.get(..4).is_some_and(|v| v.eq_ignore_ascii_case(verb));
        Some(match Request::parse(&mut line.iter()) {
            // Servers take names and addresses that the grammar does not, such as `<root>`.
            _ if is(b"EHLO") || is(b"HELO") => Said::Hello {
                extended: is(b"EHLO"),
            },
            _ if is(b"MAIL") => {
                (self.recipients, self.data) = (Vec::new(), Vec::new());
                Said::Routine
            }
            _ if is(b"RCPT") => {
                if self.recipients.len() < MAX_RECIPIENTS {
                    self.recipients.push(address(&line));
                }
                Said::Routine
            }
            Ok(Request::Auth {
                mechanism,
                initial_response,
            }) => {
                let all: &[&str] = match mechanism {
                    AUTH_PLAIN => &[""],
                    AUTH_LOGIN => &["VXNlcm5hbWU6", "UGFzc3dvcmQ6"],
                    _ => return Some(Said::Unknown),
                };
                let challenges = &all[usize::from(!initial_response.is_empty())..];
                Said::Login { challenges }
            }
            Ok(Request::Data) => {
                self.mode = Mode::Data;
                Said::Data
            }
            Ok(Request::Bdat {
                chunk_size,
                is_last,
            }) => return self.chunk(chunk_size, is_last),
            Ok(Request::StartTls) => Said::StartTls,
            Ok(Request::Quit) => Said::Quit,
            Err(Error::UnknownCommand) => Said::Unknown,
            _ => Said::Routine,
        })
    }

    fn chunk(&mut self, left: usize, last: bool) -> Option<Said> {
        self.mode = match left {
            0 => Mode::Commands,
            _ => Mode::Chunk { left, last },
        };
        (left == 0).then(|| if last { self.mail() } else { Said::Routine })
    }

    fn mail(&mut self) -> Said {
        let Self {
            recipients, data, ..
        } = std::mem::take(self);
        Said::Mail { recipients, data }
    }
}

fn keep(kept: &mut Vec<u8>, more: &[u8], most: usize) {
    kept.extend_from_slice(&more[..more.len().min(most.saturating_sub(kept.len()))]);
}

/// Of a line such as `RCPT TO:<ann@example.test> NOTIFY=NEVER`.
fn address(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    let (_, rest) = line.split_once(':').unwrap_or_default();
    let mut words = rest.trim_start_matches([' ', '<']).split(['>', '\r', '\n']);
    words.next().unwrap_or_default().into()
}
