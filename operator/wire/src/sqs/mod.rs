//! Amazon SQS, over HTTP/1.1.
//!
//! A server goes on with a long poll whose client has gone, and hands it a message that nobody gets.
//! So a long poll is passed on as polls of one second each, and its client hears only the last. Once a
//! connection is cut, no message is lost to it for longer than that.

mod failure;
mod protocol;
mod queues;

use std::collections::{BTreeSet, HashMap, VecDeque};

use serde_json::Value;

use crate::http::whole::{Call, Flaw, Response};
use crate::{
    ConnectionId, Coverage, Dialect, Direction, Disposition, Event, Fate, Frame, Framed, Handling,
    ProcessId, Settle, Transient, Unfollowable,
};
use protocol::{Action, Protocol, number};
use queues::Queues;

/// How many queues and deliveries are remembered.
const MAX_TRACKED: usize = 200_000;

/// Calls on one connection that await their responses. No SDK pipelines at all.
const MAX_PIPELINED: usize = 16;

/// The longest wait that SQS takes.
const LONGEST_WAIT: u64 = 20;

const OLD_HANDLE: &str = "ReceiptHandleIsInvalid";

/// The dialect of SQS. It also knows who polls which queue.
#[derive(Debug, Default)]
pub struct Sqs {
    connections: HashMap<ConnectionId, Connection>,
    queues: Queues,
    /// Each process whose last poll of a queue found nothing, and so is to be followed by another.
    idle: BTreeSet<(ProcessId, String)>,
    refusal: Option<String>,
    /// The last queue that a call has named, and that does not exist.
    pub missing: Option<String>,
}

#[derive(Debug)]
struct Connection {
    process: ProcessId,
    unanswered: VecDeque<Asked>,
}

/// What is needed of a call to make sense of its response.
#[derive(Debug)]
struct Asked {
    protocol: Protocol,
    action: String,
    queue: String,
    /// The ids of a batch's entries.
    ids: Vec<String>,
    then: Then,
}

#[derive(Debug)]
enum Then {
    Nothing,
    Configure(Value),
    /// The call to repeat while it finds nothing, and how often.
    Receive(Vec<u8>, u64),
    /// With the id of each one's entry.
    Delete(Vec<(Value, Coverage)>),
    /// The id of the entry that the server did not get, and that is to have failed.
    Fail(String),
}

impl Sqs {
    /// Takes note of the attributes that the engine has given a queue.
    pub fn configure(&mut self, queue: &str, attributes: &Value) {
        self.queues.configure(queue, attributes);
    }

    /// The queues that a process is waiting on, or will poll again.
    pub fn polled_by(&self, process: ProcessId) -> BTreeSet<&str> {
        let own = self.connections.values().filter(|c| c.process == process);
        let unanswered = own.flat_map(|connection| &connection.unanswered);
        let polls = unanswered.filter(|asked| matches!(asked.then, Then::Receive(..)));
        let idle = self.idle.iter().filter(|(who, _)| *who == process);
        let waited_on = polls.map(|asked| asked.queue.as_str());
        waited_on.chain(idle.map(|(_, queue)| &**queue)).collect()
    }

    /// A process has been cut off, and must show that it polls again.
    pub fn forget(&mut self, process: ProcessId) {
        self.idle.retain(|(who, _)| *who != process);
    }

    /// Where a message goes if the delivery with this receipt handle fails, unless it comes again.
    pub fn last_try(&self, handle: &str) -> Option<Fate> {
        self.queues.last_try(handle)
    }

    fn read_call(&mut self, call: &Call) -> (Asked, Frame) {
        let (action, mut frame) = (Action::of(call), Frame::forward(call.len, Vec::new()));
        let (queues, entries) = (&mut self.queues, action.entries());
        let mut then = Then::Nothing;
        match action.name.trim_end_matches("Batch") {
            "CreateQueue" | "SetQueueAttributes" => {
                then = Then::Configure(action.input["Attributes"].clone())
            }
            "SendMessage" => {
                for (index, entry) in entries.iter().enumerate() {
                    let mut publish = queues.publish(&action.queue, entry);
                    publish.offer(failure::offered(&action, index));
                    frame.events.push(publish);
                }
            }
            "ReceiveMessage" => {
                queues.read.insert(action.queue.clone());
                then = match action.wait().unwrap_or(queues.wait(&action.queue)) {
                    wait @ 2..=LONGEST_WAIT => {
                        let shortened = action.shortened(call);
                        frame.handling = Handling::Replace(shortened.clone());
                        Then::Receive(shortened, wait - 1)
                    }
                    _ => Then::Receive(Vec::new(), 0),
                };
            }
            "ChangeMessageVisibility" => frame.events.extend(entries.iter().filter_map(|entry| {
                let handle = entry["ReceiptHandle"].as_str()?;
                let disposition =
                    queues.disposition(handle, number(&entry["VisibilityTimeout"])?)?;
                Some(settle(queues.covered(handle)?, handle, disposition))
            })),
            "DeleteMessage" => {
                let deletions = entries.iter().filter_map(|entry| {
                    let handle = entry["ReceiptHandle"].as_str()?;
                    let covers = queues.covered(handle)?;
                    let ack = settle(covers.clone(), handle, Disposition::Ack);
                    frame.events.push(ack);
                    Some((entry["Id"].clone(), covers))
                });
                then = Then::Delete(deletions.collect());
            }
            _ => {}
        }
        let ids = entries.iter().filter_map(|entry| entry["Id"].as_str());
        let asked = Asked {
            ids: ids.map(String::from).collect(),
            protocol: action.protocol,
            action: action.name,
            queue: action.queue,
            then,
        };
        (asked, frame)
    }

    /// Returns the call too if it is made again.
    fn read_response(
        &mut self,
        process: ProcessId,
        mut asked: Asked,
        response: &Response,
    ) -> Result<(Frame, Option<Asked>), Unfollowable> {
        let mut frame = Frame::forward(response.len, Vec::new());
        let is_done = response.status == 200;
        let output = || {
            let output = asked.protocol.output(&response.body);
            output.ok_or_else(|| refused(Flaw::Malformed))
        };
        let text = |part: &[u8]| memchr::memmem::find(&response.body, part).is_some();
        if !is_done && (text(b"QueueDoesNotExist") || text(b"NonExistentQueue")) {
            self.missing = Some(asked.queue.clone());
            self.refusal = Some(format!(
                "it asked for the queue {}, which does not exist: give it $(QUEUE_URL), or list that \
                 queue in broker.topology.queues",
                asked.queue
            ));
        } else if !is_done && asked.action == "CreateQueue" {
            self.refusal = Some(format!(
                "it could not create the queue {}: list that in broker.topology.queues, with the \
                 consumer's attributes as its arguments",
                asked.queue
            ));
        }
        match &asked.then {
            Then::Configure(attributes) if is_done => {
                self.missing.take_if(|name| *name == asked.queue);
                self.queues.configure(&asked.queue, attributes)
            }
            Then::Fail(id) if is_done => {
                let edited = failure::with_failed(asked.protocol, Some(&response.body), id);
                frame.handling = Handling::Replace(edited.ok_or_else(|| refused(Flaw::Malformed))?);
            }
            Then::Delete(deletions) => {
                let output = if is_done { output()? } else { Value::Null };
                // ElasticMQ refuses an old receipt handle. Amazon says that all is well, and may
                // keep the message.
                let is_old = |entry: &Value| {
                    entry["Code"] == OLD_HANDLE
                        && deletions.iter().any(|(id, _)| entry["Id"] == *id)
                };
                let has_only_old = match output["Failed"].as_array() {
                    Some(failed) => !failed.is_empty() && failed.iter().all(is_old),
                    None => !is_done && !deletions.is_empty() && text(OLD_HANDLE.as_bytes()),
                };
                if has_only_old {
                    let success = asked.protocol.success(&asked.action, &asked.ids);
                    frame.handling = Handling::Replace(success);
                }
                for (id, covers) in deletions {
                    let mut failed = output["Failed"].as_array().into_iter().flatten();
                    frame.events.push(Event::SettleReply {
                        covers: covers.clone(),
                        accepted: is_done && failed.all(|entry| entry["Id"] != *id),
                    });
                }
            }
            Then::Receive(again, left) if is_done => {
                let output = output()?;
                let messages = output["Messages"].as_array().into_iter().flatten();
                let deliver = |message| self.queues.deliver(&asked.queue, message);
                frame.events.extend(messages.filter_map(deliver));
                let poller = (process, asked.queue.clone());
                if !frame.events.is_empty() {
                    self.idle.remove(&poller);
                } else if *left == 0 {
                    self.idle.insert(poller);
                } else {
                    frame.handling = Handling::Answer(again.clone());
                    asked.then = Then::Receive(again.clone(), left - 1);
                    return Ok((frame, Some(asked)));
                }
            }
            _ => {}
        }
        Ok((frame, None))
    }
}

impl Dialect for Sqs {
    fn handle_open(&mut self, connection: ConnectionId, process: ProcessId) {
        let state = Connection {
            process,
            unanswered: VecDeque::new(),
        };
        self.connections.insert(connection, state);
    }

    fn handle_bytes(&mut self, id: ConnectionId, direction: Direction, buffered: &[u8]) -> Framed {
        let Some(connection) = self.connections.get_mut(&id) else {
            return Err(Unfollowable("bytes came on a closed connection".into()));
        };
        if connection.unanswered.len() > MAX_PIPELINED || self.queues.len() > MAX_TRACKED {
            return Err(Unfollowable(format!(
                "the consumer pipelines more than {MAX_PIPELINED} calls to SQS, or has had more than \
                 {MAX_TRACKED} messages; have it read its responses and delete its messages"
            )));
        }
        let process = connection.process;
        let (frame, awaited) = match direction {
            Direction::ToServer => {
                let Some(call) = Call::parse(buffered).map_err(refused)? else {
                    return Ok(None);
                };
                let (asked, frame) = self.read_call(&call);
                (frame, Some(asked))
            }
            Direction::ToClient => {
                let Some(response) = Response::parse(buffered).map_err(refused)? else {
                    return Ok(None);
                };
                let is_final = response.status >= 200;
                match connection.unanswered.pop_front_if(|_| is_final) {
                    Some(asked) => self.read_response(process, asked, &response)?,
                    None => (Frame::forward(response.len, Vec::new()), None),
                }
            }
        };
        self.connections
            .entry(id)
            .and_modify(|connection| connection.unanswered.extend(awaited));
        Ok(Some(frame))
    }

    /// SQS says that a deletion with an old receipt handle has succeeded, whether or not it has.
    fn stand_in(&mut self, connection: ConnectionId) -> Option<Vec<u8>> {
        let connection = self.connections.get_mut(&connection)?;
        let asked = connection.unanswered.pop_back()?;
        Some(asked.protocol.success(&asked.action, &asked.ids))
    }

    fn fail(&mut self, id: ConnectionId, frame: &[u8], error: Transient) -> Option<Frame> {
        let unanswered = &mut self.connections.get_mut(&id)?.unanswered;
        let call = Call::parse(frame).ok()??;
        let action = Action::of(&call);
        let mut others = Vec::from_iter(action.entries());
        let index = (0..others.len()).find(|index| failure::offered(&action, *index) == [error])?;
        let entry = others.remove(index)["Id"].as_str().unwrap_or_default();
        if others.is_empty() {
            let response = match error {
                failure::UNAVAILABLE => failure::unavailable(action.protocol),
                _ => failure::with_failed(action.protocol, None, entry)?,
            };
            // An answer must not overtake an earlier one.
            (unanswered.len() == 1).then(|| unanswered.clear())?;
            return Some(Frame::answer(frame, response, Vec::new()));
        }
        let mut failed = Frame::replace(frame, action.without(&call, entry)?);
        unanswered.back_mut()?.then = Then::Fail(entry.into());
        let publish = |entry| self.queues.publish(&action.queue, entry);
        failed.events.extend(others.into_iter().map(publish));
        Some(failed)
    }

    fn handle_close(&mut self, connection: ConnectionId) {
        self.connections.remove(&connection);
    }

    fn refusal(&self) -> Option<String> {
        self.refusal.clone()
    }
}

fn settle(covers: Coverage, handle: &str, disposition: Disposition) -> Event {
    Event::Settle(Settle {
        covers,
        disposition,
        handle: Some(handle.into()),
        awaits_reply: disposition == Disposition::Ack,
    })
}

fn refused(flaw: Flaw) -> Unfollowable {
    Unfollowable(match flaw {
        Flaw::Tls => "the consumer uses TLS to reach SQS; set broker.tls, or give it $(BROKER_URL) as its endpoint",
        Flaw::Http2 => "the consumer speaks HTTP/2 to SQS; have it use HTTP/1.1",
        Flaw::LongHead | Flaw::LongBody => "a call to SQS or its response has more than 8 MiB; use a smaller message, or receive fewer at a time",
        _ => "the traffic on the broker's port is not that of SQS; check which address the consumer uses for what",
    }.into())
}
