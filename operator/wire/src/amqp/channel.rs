//! One life of one channel: its consumers, and what its methods mean.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use amq_protocol::protocol::{AMQPClass, basic, exchange, queue};
use amq_protocol::types::ShortString;

use super::content::{Assembly, Message};
use super::frame::{self, Payload, malformed};
use super::unsettled::{Answer, Open, Unsettled};
use super::{Target, Topology};
use crate::{ConnectionId, Content, Delivery, Direction, Event, Receipt, Unfollowable};

/// How many cancelled consumers are remembered, for the deliveries that were already on their way.
const CANCELLED_KEPT: usize = 64;

#[derive(Clone)]
struct Reader {
    queue: String,
    no_ack: bool,
}

struct Arrival {
    reader: Reader,
    tag: u64,
    redelivered: bool,
    routing_key: String,
}

pub(super) struct Channel {
    connection: ConnectionId,
    scope: String,
    /// The client has asked to close it.
    pub closing: bool,
    /// The queues that have answered a `basic.get` since these were last collected.
    pub polled: BTreeSet<String>,
    /// What an empty queue name stands for.
    last_queue: String,
    consumers: BTreeMap<ShortString, Reader>,
    cancelled: VecDeque<(ShortString, Reader)>,
    asked_declares: VecDeque<queue::Declare>,
    asked_consumes: VecDeque<Reader>,
    asked_gets: VecDeque<Reader>,
    /// `None` stands for a returned message, which is no delivery.
    inbound: Assembly<Option<Arrival>>,
    outbound: Assembly<basic::Publish>,
    unsettled: Unsettled,
}

impl Channel {
    pub fn new(connection: ConnectionId, scope: String) -> Self {
        Self {
            connection,
            scope,
            closing: false,
            polled: BTreeSet::new(),
            last_queue: String::new(),
            consumers: BTreeMap::new(),
            cancelled: VecDeque::new(),
            asked_declares: VecDeque::new(),
            asked_consumes: VecDeque::new(),
            asked_gets: VecDeque::new(),
            inbound: Assembly::new(),
            outbound: Assembly::new(),
            unsettled: Unsettled::default(),
        }
    }

    /// The queue of each confirmed consumer.
    pub fn consumed(&self) -> impl Iterator<Item = &str> {
        self.consumers.values().map(|reader| reader.queue.as_str())
    }

    /// The queue of each consumer that the broker has yet to confirm.
    pub fn requested(&self) -> impl Iterator<Item = &str> {
        self.asked_consumes.iter().map(|r| r.queue.as_str())
    }

    /// The tags of its consumers on a queue, where they are known.
    pub fn tags_on(&self, queue: &str) -> Vec<String> {
        let all = self.consumers.iter();
        let own = all.filter(|(tag, reader)| reader.queue == queue && !tag.is_empty());
        own.map(|(tag, _)| tag.to_string()).collect()
    }

    pub fn scope(&self) -> &str {
        &self.scope
    }

    pub fn is_transactional(&self) -> bool {
        self.unsettled.is_transactional()
    }

    /// Whether the client has sent only a part of a message.
    pub fn is_publishing(&self) -> bool {
        self.outbound.is_under_way()
    }

    /// How many things it keeps track of.
    pub fn len(&self) -> usize {
        let asked = self.asked_declares.len() + self.asked_consumes.len() + self.asked_gets.len();
        asked + self.consumers.len() + self.unsettled.len()
    }

    pub fn held_bytes(&self) -> usize {
        self.unsettled.held_bytes()
    }

    pub fn released(&self) -> Event {
        Event::Released {
            scope: self.scope.clone(),
        }
    }

    pub fn handle(
        &mut self,
        direction: Direction,
        payload: Payload,
        topology: &mut Topology,
    ) -> Result<Vec<Event>, Unfollowable> {
        match (payload, direction) {
            (Payload::Method(AMQPClass::Basic(method)), Direction::ToServer) => {
                return self.basic_request(method, topology);
            }
            (Payload::Method(AMQPClass::Basic(method)), Direction::ToClient) => {
                return self.basic_reply(method, topology);
            }
            (Payload::Method(AMQPClass::Queue(method)), _) => self.queue(method, topology),
            (Payload::Method(AMQPClass::Exchange(method)), _) => exchange(method, topology),
            (Payload::TxSelect, _) => self.unsettled.select(),
            (Payload::TxCommit, _) => return Ok(self.unsettled.commit()),
            (Payload::TxRollback, _) => self.unsettled.roll_back(),
            (part @ (Payload::Header(..) | Payload::Body(_)), Direction::ToServer) => {
                if let Some(message) = self.outbound.add(&part)? {
                    return Ok(self.unsettled.defer(vec![published(message, topology)]));
                }
            }
            (part @ (Payload::Header(..) | Payload::Body(_)), Direction::ToClient) => {
                let message = self.inbound.add(&part)?;
                message.as_ref().map_or(Ok(()), refuse_stream)?;
                return Ok(Vec::from_iter(message.and_then(|m| self.delivered(m))));
            }
            _ => {}
        }
        Ok(Vec::new())
    }

    fn basic_request(
        &mut self,
        method: basic::AMQPMethod,
        topology: &mut Topology,
    ) -> Result<Vec<Event>, Unfollowable> {
        use basic::AMQPMethod as Basic;
        let refusal = |requeue| match requeue {
            true => Answer::Requeue,
            false => Answer::Reject,
        };
        let mut settle = |tags, answer| self.unsettled.settle(&self.scope, tags, answer, topology);
        match method {
            Basic::Ack(m) => return Ok(settle((m.delivery_tag, m.multiple), Answer::Ack)),
            Basic::Nack(m) if m.requeue && !topology.counts_nacks() => {
                return Ok(settle((m.delivery_tag, m.multiple), Answer::Return));
            }
            Basic::Nack(m) => return Ok(settle((m.delivery_tag, m.multiple), refusal(m.requeue))),
            Basic::Reject(m) => return Ok(settle((m.delivery_tag, false), refusal(m.requeue))),
            Basic::RecoverAsync(_) => return Ok(self.recover()),
            Basic::Publish(publish) => self.outbound.begin(publish)?,
            Basic::Cancel(cancel) => self.cancel(&cancel.consumer_tag),
            Basic::Get(get) => self.asked_gets.push_back(Reader {
                queue: self.queue_name(&get.queue),
                no_ack: get.no_ack,
            }),
            Basic::Consume(consume) => {
                let reader = Reader {
                    queue: self.queue_name(&consume.queue),
                    no_ack: consume.no_ack,
                };
                if consume.nowait {
                    topology.mark_read(&reader.queue);
                    self.consumers.insert(consume.consumer_tag, reader);
                } else {
                    self.asked_consumes.push_back(reader);
                }
            }
            _ => {}
        }
        Ok(Vec::new())
    }

    /// An ack or a nack in this direction is a publisher confirm, and settles no delivery.
    fn basic_reply(
        &mut self,
        method: basic::AMQPMethod,
        topology: &mut Topology,
    ) -> Result<Vec<Event>, Unfollowable> {
        use basic::AMQPMethod as Basic;
        match method {
            Basic::ConsumeOk(ok) => {
                let asked = self.asked_consumes.pop_front();
                let reader = asked.ok_or_else(|| malformed("basic.consume-ok"))?;
                topology.mark_read(&reader.queue);
                self.consumers.insert(ok.consumer_tag, reader);
            }
            Basic::Deliver(deliver) => {
                let reader = self.reader(&deliver.consumer_tag);
                self.inbound.begin(Some(Arrival {
                    reader: reader.ok_or_else(|| malformed("basic.deliver"))?,
                    tag: deliver.delivery_tag,
                    redelivered: deliver.redelivered,
                    routing_key: deliver.routing_key.into(),
                }))?;
            }
            Basic::GetOk(ok) => {
                let reader = self.answer_get(topology)?;
                self.inbound.begin(Some(Arrival {
                    reader,
                    tag: ok.delivery_tag,
                    redelivered: ok.redelivered,
                    routing_key: ok.routing_key.into(),
                }))?;
            }
            Basic::GetEmpty(_) => _ = self.answer_get(topology)?,
            Basic::Return(_) => self.inbound.begin(None)?,
            Basic::Cancel(cancel) => self.cancel(&cancel.consumer_tag),
            // Not at the request: deliveries that cross it are taken back too.
            Basic::RecoverOk(_) => return Ok(self.recover()),
            _ => {}
        }
        Ok(Vec::new())
    }

    fn queue(&mut self, method: queue::AMQPMethod, topology: &mut Topology) {
        use queue::AMQPMethod as Queue;
        let target = |name| Target::Queue(self.queue_name(name));
        match method {
            Queue::Declare(declare) if declare.nowait => {
                self.declared(declare.queue.as_str(), &declare, topology);
            }
            Queue::Declare(declare) => self.asked_declares.push_back(declare),
            Queue::DeclareOk(ok) => {
                if let Some(declare) = self.asked_declares.pop_front() {
                    self.declared(ok.queue.as_str(), &declare, topology);
                }
            }
            Queue::Bind(ref m) => {
                let key = match m.queue.is_empty() && m.routing_key.is_empty() {
                    true => &self.last_queue,
                    false => m.routing_key.as_str(),
                };
                topology.bind(m.exchange.as_str(), key, target(&m.queue));
            }
            Queue::Unbind(ref m) => {
                let key = m.routing_key.as_str();
                topology.unbind(m.exchange.as_str(), key, target(&m.queue));
            }
            Queue::Delete(ref m) => topology.delete(&target(&m.queue)),
            _ => {}
        }
    }

    fn declared(&mut self, name: &str, declare: &queue::Declare, topology: &mut Topology) {
        self.last_queue = name.into();
        if declare.passive {
            return topology.mark_present(name);
        }
        topology.declare_queue(name, &declare.arguments);
        if declare.exclusive || declare.auto_delete {
            topology.mark_transient(name, declare.exclusive.then_some(self.connection));
        }
    }

    fn delivered(&mut self, message: Message<Option<Arrival>>) -> Option<Event> {
        let arrival = message.method?;
        let receipt = (!arrival.reader.no_ack).then(|| {
            let properties = frame::properties(&message.properties);
            let headers = properties.headers().as_ref();
            let returns = headers.and_then(|table| frame::integer(table, "x-delivery-count"));
            let open = Open {
                queue: arrival.reader.queue.clone(),
                routing_key: arrival.routing_key.clone(),
                returns: returns.unwrap_or(0),
            };
            self.unsettled.insert(arrival.tag, open);
            Receipt {
                scope: self.scope.clone(),
                position: arrival.tag,
                connection_bound: true,
                handle: None,
            }
        });
        Some(Event::Delivery(Delivery {
            source: arrival.reader.queue,
            content: content(&arrival.routing_key, &message.properties, message.body),
            receipt,
            redelivered: arrival.redelivered,
        }))
    }

    fn answer_get(&mut self, topology: &mut Topology) -> Result<Reader, Unfollowable> {
        let asked = self.asked_gets.pop_front();
        let reader = asked.ok_or_else(|| malformed("answer to basic.get"))?;
        topology.mark_read(&reader.queue);
        self.polled.insert(reader.queue.clone());
        Ok(reader)
    }

    fn recover(&mut self) -> Vec<Event> {
        self.unsettled.release();
        vec![self.released()]
    }

    fn cancel(&mut self, tag: &ShortString) {
        if let Some(consumer) = self.consumers.remove_entry(tag) {
            self.cancelled.push_front(consumer);
            self.cancelled.truncate(CANCELLED_KEPT);
        }
    }

    fn reader(&self, tag: &ShortString) -> Option<Reader> {
        let cancelled = || self.cancelled.iter().find(|c| c.0 == *tag).map(|c| &c.1);
        // A consumer that named no tag and wanted no reply never hears which one it was given.
        let unnamed = || self.consumers.get("");
        let found = self.consumers.get(tag).or_else(cancelled).or_else(unnamed);
        found.cloned()
    }

    fn queue_name(&self, name: &ShortString) -> String {
        match name.as_str() {
            "" => self.last_queue.clone(),
            name => name.into(),
        }
    }
}

/// RabbitMQ gives each delivery from a stream its offset, however the stream was declared.
fn refuse_stream(message: &Message<Option<Arrival>>) -> Result<(), Unfollowable> {
    let properties = frame::properties(&message.properties);
    let headers = properties.headers().as_ref();
    match (
        &message.method,
        headers.and_then(|all| frame::integer(all, "x-stream-offset")),
    ) {
        (Some(arrival), Some(_)) => Err(Unfollowable(format!(
            "{} is a RabbitMQ stream, where an ack settles nothing and each reader keeps its own \
             offset; Collider tests only classic and quorum queues",
            arrival.reader.queue
        ))),
        _ => Ok(()),
    }
}

fn exchange(method: exchange::AMQPMethod, topology: &mut Topology) {
    use exchange::AMQPMethod as Exchange;
    let target = |name: ShortString| Target::Exchange(name.into());
    match method {
        Exchange::Declare(m) if !m.passive => {
            topology.declare_exchange(m.exchange.as_str(), m.kind.as_str(), &m.arguments);
        }
        Exchange::Bind(m) => {
            let key = m.routing_key.as_str();
            topology.bind(m.source.as_str(), key, target(m.destination));
        }
        Exchange::Unbind(m) => {
            let key = m.routing_key.as_str();
            topology.unbind(m.source.as_str(), key, target(m.destination));
        }
        Exchange::Delete(m) => topology.delete(&target(m.exchange)),
        _ => {}
    }
}

fn published(message: Message<basic::Publish>, topology: &Topology) -> Event {
    let exchange = message.method.exchange.as_str();
    let key = message.method.routing_key.as_str();
    let properties = frame::properties(&message.properties);
    Event::Publish {
        errors: &[],
        route: match exchange {
            "" => key.into(),
            _ => format!("{exchange}/{key}"),
        },
        fate: topology.fate(exchange, key, properties.expiration().is_some()),
        headers: frame::headers(&properties),
        content: content(key, &message.properties, message.body),
    }
}

fn content(routing_key: &str, properties: &[u8], body: Vec<u8>) -> Content {
    Content {
        body,
        metadata: [routing_key.as_bytes(), b"\n", properties].concat(),
    }
}
