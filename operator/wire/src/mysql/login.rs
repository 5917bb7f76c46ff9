//! The start of a connection. Whatever the method of the login, the server ends it with OK or an error.

use super::failure::Failure;
use super::packet::{ERROR, HEADER, OK, malformed, take_fixed};
use crate::{Handling, Unfollowable};

const COMPRESS: u32 = 1 << 5;
const SSL: u32 = 1 << 11;
const PLUGIN_AUTH: u32 = 1 << 19;
const DEPRECATE_EOF: u32 = 1 << 24;
const OPTIONAL_METADATA: u32 = 1 << 25;
const ZSTD: u32 = 1 << 26;
const QUERY_ATTRIBUTES: u32 = 1 << 27;

/// What would hide the traffic, or change its layout for no use.
const WITHHELD: u32 = COMPRESS | SSL | OPTIONAL_METADATA | ZSTD;

/// Of MariaDB's own capabilities: progress reports, and results without their columns.
const WITHHELD_BY_MARIADB: u8 = 0b1_0001;

/// The payload with which a client asks for TLS. In a login, the user's name comes after as much.
const SSL_REQUEST: usize = 32;

/// What the relay adds to the server's ways to log in.
#[derive(Debug, Default)]
pub(super) struct Offer {
    pub tls: bool,
    /// A user's name and that of its twin, each with the zero that ends it.
    pub twin: Option<[Vec<u8>; 2]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Greeting,
    Response,
    Exchange,
    Over,
}

#[derive(Debug, Default)]
pub(super) struct Login {
    stage: Stage,
    /// The server's, and then those that both sides have.
    capabilities: u32,
    /// By how much the client's sequence numbers are ahead, as the server never saw it ask for TLS.
    ahead: u8,
    pub refusal: Option<String>,
}

impl Login {
    pub fn is_over(&self) -> bool {
        self.stage == Stage::Over
    }

    /// The client logs in anew on the same connection.
    pub fn repeat(&mut self) {
        (self.stage, self.ahead) = (Stage::Exchange, 0);
    }

    /// Whether a result's columns are followed by an EOF packet.
    pub fn has_eof(&self) -> bool {
        self.capabilities & DEPRECATE_EOF == 0
    }

    pub fn has_query_attributes(&self) -> bool {
        self.capabilities & QUERY_ATTRIBUTES != 0
    }

    pub fn read_server(
        &mut self,
        packet: &[u8],
        offers_tls: bool,
    ) -> Result<Handling, Unfollowable> {
        let mut passed = packet.to_vec();
        passed[HEADER - 1] = passed[HEADER - 1].wrapping_add(self.ahead);
        let payload = &mut passed[HEADER..];
        match (payload.first(), self.stage) {
            (Some(&ERROR), _) => self.refusal = Failure::read(payload).refusal(),
            (_, Stage::Greeting) => {
                self.capabilities = negotiate(payload, offers_tls).ok_or_else(malformed)?;
                self.stage = Stage::Response;
            }
            (Some(&OK), _) => self.stage = Stage::Over,
            _ => {}
        }
        Ok(Handling::of_edit(packet, passed))
    }

    pub fn read_client(&mut self, packet: &[u8], offer: &Offer) -> Result<Handling, Unfollowable> {
        let mut passed = packet.to_vec();
        if self.stage == Stage::Greeting {
            return Err(malformed());
        }
        if self.stage == Stage::Response {
            let asked = take_fixed(&mut &packet[HEADER..], 4).ok_or_else(malformed)? as u32;
            if asked & SSL != 0 && packet.len() == HEADER + SSL_REQUEST {
                self.ahead = 1;
                if !offer.tls {
                    let why = "the consumer uses TLS to reach the database; set database.tls, or turn it off";
                    return Err(Unfollowable(why.into()));
                }
                return Ok(Handling::Answer(Vec::new()));
            }
            // Some clients ask for what was not offered, and then do without.
            passed[HEADER..HEADER + 4].copy_from_slice(&(asked & !WITHHELD).to_le_bytes());
            (self.capabilities, self.stage) = (self.capabilities & asked, Stage::Exchange);
            if let Some([user, twin]) = offer.twin.as_ref().filter(|_| asked & PLUGIN_AUTH == 0) {
                rename(&mut passed, user, twin);
            }
        }
        passed[HEADER - 1] = passed[HEADER - 1].wrapping_sub(self.ahead);
        Ok(Handling::of_edit(packet, passed))
    }
}

/// The proof of a password does not depend on the user's name, so it stands.
fn rename(login: &mut Vec<u8>, user: &[u8], twin: &[u8]) {
    let name = HEADER + SSL_REQUEST..HEADER + SSL_REQUEST + user.len();
    if login.get(name.clone()) == Some(user) {
        login.splice(name, twin.iter().copied());
        let len = (login.len() - HEADER).to_le_bytes();
        login[..3].copy_from_slice(&len[..3]);
    }
}

/// Changes what a greeting offers, and returns that.
fn negotiate(greeting: &mut [u8], offers_tls: bool) -> Option<u32> {
    // The server's version is followed by the connection's id, a part of the salt, and a filler.
    let start = memchr::memchr(0, greeting)? + 14;
    let [a, b, _charset, _, _, c, d, _salt, _, _, _, _, _, _, mariadb] =
        greeting.get_mut(start..)?.first_chunk_mut()?;
    let offered =
        u32::from_le_bytes([*a, *b, *c, *d]) & !WITHHELD | if offers_tls { SSL } else { 0 };
    [*a, *b, *c, *d] = offered.to_le_bytes();
    *mariadb &= !WITHHELD_BY_MARIADB;
    Some(offered)
}
