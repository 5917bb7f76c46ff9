//! Keeps a client on the relay, although the broker tells it its own address.

use std::net::SocketAddr;

use memchr::memmem;

use crate::Handling;

const METADATA: i16 = 3;
const FIND_COORDINATOR: i16 = 10;
const DESCRIBE_CLUSTER: i16 = 60;
/// After a leader's address at the end of a `Fetch` or `Produce` response: no rack, and no tags.
const END_OF_ENDPOINT: [u8; 2] = [0, 0];

/// In every version of every response, an address is the host's text and then the port, as four
/// bytes. Only the port changes, so all lengths stay as they are.
#[derive(Debug)]
pub(super) struct Rewrite {
    listed: Vec<u8>,
    port: u16,
}

impl Rewrite {
    pub fn new(listed: SocketAddr, port: u16) -> Self {
        let host = listed.ip().to_string();
        Self {
            listed: [host.as_bytes(), &u32::from(listed.port()).to_be_bytes()].concat(),
            port,
        }
    }

    /// What to pass on for the response to a request with this key, if not the response itself.
    pub fn apply(&self, key: i16, response: &[u8]) -> Option<Handling> {
        let ends: Vec<usize> = match key {
            METADATA | FIND_COORDINATOR | DESCRIBE_CLUSTER => {
                let starts = memmem::find_iter(response, &self.listed);
                starts.map(|start| start + self.listed.len()).collect()
            }
            // Records may hold anything, so only the very end of these is looked at.
            _ => (response.strip_suffix(&END_OF_ENDPOINT))
                .filter(|rest| rest.ends_with(&self.listed))
                .map(<[u8]>::len)
                .into_iter()
                .collect(),
        };
        (!ends.is_empty()).then(|| {
            let mut rewritten = response.to_vec();
            for end in ends {
                rewritten[end - 2..end].copy_from_slice(&self.port.to_be_bytes());
            }
            Handling::Replace(rewritten)
        })
    }
}
