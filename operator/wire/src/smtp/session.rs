//! Ties an SMTP server's replies to what its client has said. It never keeps bytes back.

use super::reader::{Reader, Said};

/// A reply's code and the byte behind it.
const PREFIX: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct Session {
    client: Reader,
    /// How many things the client has said. The reply to each has its number, and the greeting 0.
    said: u64,
    replies: u64,
    /// The number of the last `DATA`.
    data: Option<u64>,
    /// The start of the server's unfinished line.
    line: Vec<u8>,
}

impl Session {
    /// As [`Reader::read`], with the number of what was said.
    pub fn read_client(&mut self, bytes: &[u8]) -> (usize, Option<(u64, Said)>) {
        let (len, said) = self.client.read(bytes);
        self.said += u64::from(said.is_some());
        if said == Some(Said::Data) {
            self.data = Some(self.said);
        }
        (len, said.map(|said| (self.said, said)))
    }

    /// Whether all has been answered, and a command comes next.
    pub fn is_idle(&self) -> bool {
        self.replies > self.said && self.client.awaits_command()
    }

    /// The number of the reply that the server's next bytes belong to.
    pub fn next_reply(&self) -> u64 {
        self.replies
    }

    /// Reads up to the end of a line, or else all. If that ends a reply, it has its number and code.
    pub fn read_server(&mut self, bytes: &[u8]) -> (usize, Option<(u64, u16)>) {
        let end = memchr::memchr(b'\n', bytes);
        let len = end.map_or(bytes.len(), |end| end + 1);
        (self.line).extend(bytes[..len].iter().take(PREFIX - self.line.len()));
        let line = end.map(|_| std::mem::take(&mut self.line));
        let Some(line) = line.filter(|line| !line.ends_with(b"-")) else {
            return (len, None);
        };
        let digits = line.get(..3).and_then(|code| str::from_utf8(code).ok());
        let code = digits.and_then(|code| code.parse().ok()).unwrap_or(500);
        let number = self.replies;
        self.replies += 1;
        if self.data == Some(number) && code != 354 {
            self.client.expect_commands();
        }
        (len, Some((number, code)))
    }
}
