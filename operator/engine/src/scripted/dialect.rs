//! The scripted servers' protocol.
//!
//! To the broker a consumer says `SUB QUEUE`, `ACK TAG` or `NAK TAG`, and hears `MSG TAG AGAIN BODY`. To
//! the database it says `VERB BODY`, and hears `ROWS COUNT`, or `ERROR`.

use std::collections::BTreeMap;

use collider_wire::*;

#[derive(Default)]
pub struct Lines {
    /// Each connection's process, and the queue that it reads.
    connections: BTreeMap<ConnectionId, (ProcessId, Option<String>)>,
}

impl Lines {
    pub fn has_subscribed(&self, process: ProcessId, queue: &str) -> bool {
        (self.connections.values()).any(|own| *own == (process, Some(queue.into())))
    }
}

impl Dialect for Lines {
    fn handle_open(&mut self, connection: ConnectionId, process: ProcessId) {
        self.connections.insert(connection, (process, None));
    }

    fn handle_bytes(
        &mut self,
        connection: ConnectionId,
        _: Direction,
        buffered: &[u8],
    ) -> Result<Option<Frame>, Unfollowable> {
        let Some((line, _)) = str::from_utf8(buffered).unwrap().split_once('\n') else {
            return Ok(None);
        };
        let scope = connection.0.to_string();
        let event = match line.split(' ').collect::<Vec<_>>()[..] {
            ["SUB", queue] => {
                self.connections.get_mut(&connection).unwrap().1 = Some(queue.into());
                None
            }
            ["MSG", tag, again, body] => Some(Event::Delivery(Delivery {
                source: self.connections[&connection].1.clone().unwrap(),
                content: Content {
                    body: body.into(),
                    metadata: Vec::new(),
                },
                receipt: Some(Receipt {
                    scope,
                    position: tag.parse().unwrap(),
                    connection_bound: true,
                    handle: None,
                }),
                redelivered: again == "true",
            })),
            [verb @ ("ACK" | "NAK"), tag] => Some(Event::Settle(Settle {
                covers: Coverage {
                    scope,
                    position: tag.parse().unwrap(),
                    cumulative: false,
                },
                disposition: match verb {
                    "ACK" => Disposition::Ack,
                    _ => Disposition::Retry { delayed: false },
                },
                handle: None,
                awaits_reply: false,
            })),
            ["ROWS", count] => Some(Event::Reply(Reply {
                error: None,
                explanation: None,
                rows: count.parse().ok(),
                in_transaction: false,
            })),
            [verb, _] => Some(Event::Request(Request {
                errors: &[Transient {
                    word: "deadlock",
                    is_after: false,
                }],
                text: format!("{verb} ?"),
                label: verb.to_lowercase(),
                role: Role::Atomic,
            })),
            _ => return Err(Unfollowable(format!("the consumer said {line}"))),
        };
        Ok(Some(Frame {
            len: line.len() + 1,
            events: Vec::from_iter(event),
            handling: Handling::Forward,
        }))
    }

    fn fail(&mut self, _: ConnectionId, frame: &[u8], _: Transient) -> Option<Frame> {
        let reply = Reply {
            error: Some("40P01".into()),
            ..Reply::default()
        };
        Some(Frame {
            len: frame.len(),
            events: vec![Event::Reply(reply)],
            handling: Handling::Answer(b"ERROR\n".into()),
        })
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.connections.remove(&connection);
    }
}
