//! What frames mean, in terms that all brokers and databases share.

/// Names and values, in the order sent.
pub type Headers = Vec<(String, Vec<u8>)>;

/// Something that a frame says.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The broker hands the consumer a message.
    Delivery(Delivery),
    /// The consumer acknowledges or refuses deliveries.
    Settle(Settle),
    /// The broker answers a [`Settle`] that [awaits its reply](Settle::awaits_reply).
    SettleReply {
        /// As in the request.
        covers: Coverage,
        /// False if the broker refused it, so that it settled nothing.
        accepted: bool,
    },
    /// The broker takes back all that is unsettled in a scope, while the connection stays open.
    Released {
        /// A [`Receipt::scope`].
        scope: String,
    },
    /// With this frame the consumer learns that the broker takes its work back, as the relay has arranged.
    Revoked,
    /// The consumer publishes a message of its own.
    Publish {
        /// Where to, for people: an exchange and routing key, a subject or a topic.
        route: String,
        /// What it carries.
        content: Content,
        /// What will become of it.
        fate: Fate,
        /// Its headers, with its key and its properties among them.
        headers: Headers,
        /// What the broker could answer instead of taking it.
        errors: &'static [Transient],
    },
    /// The publishes that follow in this frame count only if their transaction commits.
    Staged {
        /// Its name, which later transactions may have too.
        transaction: String,
    },
    /// The broker has ended a transaction that has publishes.
    Concluded {
        /// As in [`Event::Staged`].
        transaction: String,
        /// Whether they count.
        committed: bool,
    },
    /// The consumer asks to become a new member of a group that shares the messages out.
    Joining,
    /// It leaves such a group.
    Leaving,
    /// The consumer has sent something to a stub or a companion. It is in the frame that completes
    /// it, after any [`Request`] of that frame. A companion's request may have had an earlier one.
    Outbound(Outbound),
    /// The consumer asks a database or a companion to do something.
    Request(Request),
    /// The answer to the connection's oldest unanswered [`Request`].
    Reply(Reply),
}

impl Event {
    /// A request to a stub or a companion.
    pub(crate) fn request_to(name: &str, what: &str) -> Self {
        Self::Request(Request {
            text: format!("{name} {what}"),
            label: crate::label::join(name, what),
            role: Role::Atomic,
            errors: &[],
        })
    }

    /// Says what a request or a publish could get instead of success.
    pub(crate) fn offer(&mut self, offered: &'static [Transient]) {
        if let Self::Request(Request { errors, .. }) | Self::Publish { errors, .. } = self {
            *errors = offered;
        }
    }

    /// The reply to a request to a stub or a companion.
    pub(crate) fn reply(error: Option<String>) -> Self {
        Self::Reply(Reply {
            error,
            ..Reply::default()
        })
    }
}

/// What leaves the consumer for a stub or a companion.
#[derive(Clone, Debug, PartialEq)]
pub enum Outbound {
    /// An HTTP request.
    Call {
        /// As it was sent.
        method: String,
        /// The path and the query.
        target: String,
        /// In the order sent, with names in lower case.
        headers: Vec<(String, String)>,
        /// With any chunks joined. Of a long one to a companion, the start.
        body: Vec<u8>,
    },
    /// A mail.
    Mail {
        /// Those of the envelope.
        recipients: Vec<String>,
        /// Decoded. Empty if it has none.
        subject: String,
        /// The others, as they were sent.
        headers: Headers,
        /// Its texts and attachments, with base64 and quoted-printable undone.
        parts: Vec<Vec<u8>>,
    },
    /// A command of Redis.
    Command {
        /// All of it, in RESP.
        bytes: Vec<u8>,
    },
    /// A request in a protocol that is unknown.
    Exchange {
        /// As much of it as came at once.
        bytes: Vec<u8>,
    },
}

/// The parts of a message in which a placeholder's value can be recognized.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Content {
    /// The payload, after any compression by the protocol is undone.
    pub body: Vec<u8>,
    /// The key, the headers and the properties, in any layout that leaves text values intact.
    pub metadata: Vec<u8>,
}

/// A message on its way to the consumer.
#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    /// What the consumer reads from: a queue, `stream/consumer`, or a topic. Where a process reads
    /// a topic in several groups, it is `topic@group` for all but one.
    pub source: String,
    /// What it carries.
    pub content: Content,
    /// How it is settled, or `None` if the broker expects no acknowledgement.
    pub receipt: Option<Receipt>,
    /// Whether the broker marks it as delivered before. Kafka never does.
    pub redelivered: bool,
}

/// Identifies a delivery to the acknowledgement that settles it.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    /// Where positions count: one channel's life, `stream/consumer`, or `topic/partition`.
    pub scope: String,
    /// The delivery tag, the stream sequence or the offset.
    pub position: u64,
    /// True if the broker takes the message back when the connection closes, and delivers it
    /// again under a new receipt. Otherwise a redelivery has the same scope and position.
    pub connection_bound: bool,
    /// Tells this delivery from others of the same position, where the protocol does: the reply
    /// subject on NATS.
    pub handle: Option<String>,
}

/// The deliveries that a [`Settle`] speaks of.
#[derive(Clone, Debug, PartialEq)]
pub struct Coverage {
    /// A [`Receipt::scope`].
    pub scope: String,
    /// The last position covered: on Kafka, one less than the committed offset.
    pub position: u64,
    /// Whether all earlier positions are covered too.
    pub cumulative: bool,
}

impl Coverage {
    /// Whether the delivery with this receipt is among them.
    pub fn includes(&self, receipt: &Receipt) -> bool {
        self.scope == receipt.scope
            && (receipt.position == self.position
                || (self.cumulative && receipt.position < self.position))
    }
}

/// An acknowledgement, a refusal or an offset commit.
#[derive(Clone, Debug, PartialEq)]
pub struct Settle {
    /// Which deliveries.
    pub covers: Coverage,
    /// What the consumer says of them.
    pub disposition: Disposition,
    /// The [`Receipt::handle`] that it was sent to.
    pub handle: Option<String>,
    /// True if the broker may refuse it, so that only an [`Event::SettleReply`] makes it count.
    pub awaits_reply: bool,
}

/// What a consumer says of a delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    /// Done.
    Ack,
    /// Deliver it again.
    Retry {
        /// Whether the consumer asked for a pause first.
        delayed: bool,
    },
    /// Do not deliver it again from here.
    Reject(Fate),
    /// Still working. This settles nothing.
    Extend,
}

/// What becomes of a message that the consumer publishes or rejects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It goes where a replica reads.
    Read,
    /// It waits somewhere, and then goes where a replica reads.
    Delayed,
    /// The broker keeps it where no replica reads.
    Parked,
    /// The broker throws it away.
    Discarded,
    /// It would go where a replica reads, but the broker takes it for a repeat and drops it.
    Deduplicated,
    /// No replica gets it, but it goes the way of a reply to a replica that is not listening.
    Missed,
}

/// One round trip's worth of work. On PostgreSQL that is a `Query`, or all that is executed up
/// to a `Sync`.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The statements with their literals and parameters masked, so that it is the same for
    /// every message and holds no secret: `INSERT INTO payments VALUES (?)`.
    pub text: String,
    /// A short name in lower case, digits and hyphens: `insert-payments`, `commit`.
    pub label: String,
    /// What part it plays in a transaction.
    pub role: Role,
    /// What its server could answer instead of success.
    pub errors: &'static [Transient],
}

/// An error that a server's docs call transient, and that it gives on a live connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transient {
    /// Its name within scenario names, in lower-case letters and digits: `deadlock`, `503`.
    pub word: &'static str,
    /// Whether it replaces the reply to a request that has had its effect. Otherwise the request has none.
    pub is_after: bool,
}

impl Transient {
    /// One that leaves its request without effect.
    pub(crate) const fn before(word: &'static str) -> Self {
        Self {
            word,
            is_after: false,
        }
    }
}

/// What a [`Request`] does to its connection's transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It only opens one.
    Begin,
    /// It works inside one that stays open, which it may have opened itself.
    Inside,
    /// It only commits one.
    Commit,
    /// It only rolls one back.
    Rollback,
    /// It works and commits: an implicit transaction, or statements that include a `COMMIT`.
    /// Every request to a companion is of this kind.
    Atomic,
}

/// The end of the answer to a [`Request`]. When it is seen, the request has had its effect.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    /// The SQLSTATE, on MySQL with a slash and the error's number, or a stub's status, such as `HTTP 503`,
    /// if it failed. A `COMMIT` that PostgreSQL rolled back fails with `25P02`.
    pub error: Option<String>,
    /// The database's own words for the error, with any value in them masked.
    pub explanation: Option<String>,
    /// How many rows its last statement returned or changed.
    pub rows: Option<u64>,
    /// Whether the connection is inside a transaction afterwards.
    pub in_transaction: bool,
}
