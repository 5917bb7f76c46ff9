//! The engine's client for RabbitMQ.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use async_trait::async_trait;
use collider_api::sandbox::Login;
use collider_api::{ExperimentSpec, Topology};
use collider_wire::amqp::{Amqp, Target};
use collider_wire::{ProcessId, Receipt};
use lapin::options::{BasicPublishOptions, ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::protocol::{AMQPErrorKind, AMQPSoftError};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::uri::{AMQPAuthority, AMQPUri, AMQPUserInfo};
use lapin::{BasicProperties, Channel, Confirmation, Connection, ErrorKind, ExchangeKind};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::choice::is_aside;
use super::routes::{Route, Routes};
use super::seam::{Accepted, Broker, Outgoing, Unready};
use crate::link::SharedDialect;
use crate::waits::DEPARTURE_POLL;
use collider_wire::Missing;

const PERSISTENT: u8 = 2;

/// RabbitMQ, over AMQP 0-9-1.
pub struct RabbitMq {
    dialect: Arc<Mutex<Amqp>>,
    login: Login,
    topology: Topology,
    routes: Routes,
    connection: Mutex<Option<Arc<Connection>>>,
}

impl RabbitMq {
    /// A client that has yet to connect.
    pub fn new(spec: &ExperimentSpec, login: &Login) -> Self {
        Self {
            dialect: Arc::default(),
            login: login.clone(),
            topology: spec.broker.topology.clone(),
            routes: Routes::of(spec),
            connection: Mutex::default(),
        }
    }

    /// Any refusal closes a channel, so each task takes a new one.
    async fn channel(&self) -> Result<Channel> {
        let connection = self.connection.lock().clone();
        let connection = connection.context("not connected to RabbitMQ")?;
        let opened = connection.create_channel().await;
        opened.context("opening a channel to RabbitMQ")
    }

    async fn declare_all(&self, all: &Topology) -> Result<()> {
        let channel = self.channel().await?;
        for (index, exchange) in all.exchanges.iter().enumerate() {
            let field = format!("broker.topology.exchanges[{index}]");
            let arguments = arguments(&field, &exchange.arguments)?;
            let kind = exchange.r#type.to_string();
            let options = ExchangeDeclareOptions {
                durable: exchange.durable,
                ..Default::default()
            };
            let (name, custom) = (&exchange.name, ExchangeKind::Custom(kind.clone()));
            channel
                .exchange_declare(short(&field, name)?, custom, options, arguments.clone())
                .await
                .with_context(|| format!("RabbitMQ refused {field}"))?;
            let mut dialect = self.dialect.lock();
            let topology = dialect.topology_mut();
            topology.declare_exchange(name, &kind, &arguments);
        }
        for (index, queue) in all.queues.iter().enumerate() {
            let field = format!("broker.topology.queues[{index}]");
            let arguments = arguments(&field, &queue.arguments)?;
            let options = QueueDeclareOptions {
                durable: queue.durable,
                ..Default::default()
            };
            channel
                .queue_declare(short(&field, &queue.name)?, options, arguments.clone())
                .await
                .with_context(|| format!("RabbitMQ refused {field}"))?;
            let mut dialect = self.dialect.lock();
            let topology = dialect.topology_mut();
            topology.declare_queue(&queue.name, &arguments);
        }
        for (index, binding) in all.bindings.iter().enumerate() {
            let field = format!("broker.topology.bindings[{index}]");
            channel
                .queue_bind(
                    short(&field, &binding.queue)?,
                    short(&field, &binding.exchange)?,
                    short(&field, &binding.routing_key)?,
                    Default::default(),
                    arguments(&field, &binding.arguments)?,
                )
                .await
                .with_context(|| {
                    format!("RabbitMQ refused {field}; list its queue and its exchange too")
                })?;
            let target = Target::Queue(binding.queue.clone());
            let mut dialect = self.dialect.lock();
            let topology = dialect.topology_mut();
            topology.bind(&binding.exchange, &binding.routing_key, target);
        }
        Ok(())
    }

    /// Waits until the broker has no consumer on a queue beyond those that the relay carries.
    async fn await_departures(&self, queue: &str) -> Result<()> {
        let channel = self.channel().await?;
        let passive = QueueDeclareOptions {
            passive: true,
            ..Default::default()
        };
        loop {
            let asked =
                channel.queue_declare(short("a queue", queue)?, passive, Default::default());
            let counted = match asked.await {
                Ok(state) => state.consumer_count() as usize,
                Err(error) if is_gone(&error) => return Ok(()),
                Err(error) => return Err(error).context(format!("inspecting the queue {queue}")),
            };
            if counted <= self.dialect.lock().consumer_count(queue) {
                return Ok(());
            }
            tokio::time::sleep(DEPARTURE_POLL).await;
        }
    }

    fn nobody_reads(&self, dialect: &Amqp, processes: &[ProcessId]) -> String {
        let route = match self.routes.exchange() {
            "" => format!("the queue {}", self.routes.destination()),
            name => format!(
                "what the exchange {name} routes for {}",
                self.routes.destination()
            ),
        };
        let read = processes.iter().flat_map(|p| dialect.queues_read_by(*p));
        let instead = match Vec::from_iter(BTreeSet::from_iter(read)).join(", ") {
            none if none.is_empty() => none,
            queues => format!(", only {queues}"),
        };
        format!(
            "no replica reads {route}{instead}; check message.destination, message.exchange and \
             broker.topology"
        )
    }
}

#[async_trait]
impl Broker for RabbitMq {
    fn routes(&self) -> &Routes {
        &self.routes
    }

    /// A consumer may go by the routing key, so a queue that is bound is reached through its bindings.
    fn routes_read(&self, processes: &[ProcessId]) -> BTreeSet<Route> {
        let (dialect, mut routes) = (self.dialect.lock(), BTreeSet::new());
        let queues = processes
            .iter()
            .flat_map(|one| dialect.queues_read_by(*one));
        for queue in queues.filter(|queue| !is_aside(queue)) {
            let mut bindings = dialect.topology().bindings_of(queue);
            bindings.retain(|(exchange, key)| !is_aside(exchange) && !is_aside(key));
            routes.extend(bindings.is_empty().then(|| Route::to(queue)));
            routes.extend(bindings.into_iter().map(|(exchange, key)| Route {
                exchange: exchange.into(),
                destination: key.into(),
            }));
        }
        routes
    }

    async fn missing(&self) -> Result<BTreeSet<Missing>> {
        Ok(self.dialect.lock().missing())
    }

    async fn declare_missing(&self, missing: &Missing) -> Result<()> {
        let topology = match missing {
            Missing::Queue(name) => json!({"queues": [{"name": name}]}),
            Missing::Exchange(name) => json!({"exchanges": [{"name": name, "type": "topic"}]}),
            _ => json!({}),
        };
        self.declare_all(&serde_json::from_value(topology)?).await
    }

    fn dialect(&self) -> SharedDialect {
        self.dialect.clone()
    }

    fn subscriptions(&self, _: &[ProcessId]) -> BTreeMap<String, String> {
        let dialect = self.dialect.lock();
        let reached = dialect.queues_reached(self.routes.exchange(), self.routes.destination());
        let shared = reached.into_iter().filter(|queue| dialect.is_shared(queue));
        shared.map(|queue| (queue.into(), queue.into())).collect()
    }

    async fn connect(&self, address: SocketAddr) -> Result<()> {
        self.connection.lock().take();
        let uri = AMQPUri {
            authority: AMQPAuthority {
                userinfo: AMQPUserInfo {
                    username: self.login.user.clone(),
                    password: self.login.password.clone(),
                },
                host: address.ip().to_string(),
                port: address.port(),
            },
            ..Default::default()
        };
        let connection = Connection::connect_uri(uri, Default::default()).await;
        let connection = connection.context("logging in to RabbitMQ")?;
        *self.connection.lock() = Some(Arc::new(connection));
        self.channel().await.map(drop)
    }

    async fn declare(&self) -> Result<()> {
        self.declare_all(&self.topology).await
    }

    async fn publish(&self, message: &Outgoing) -> Result<Accepted> {
        let exchange = message.exchange.as_deref().unwrap_or("");
        let exchange = short("message.exchange", exchange)?;
        let key = short("message.destination", &message.destination)?;
        let properties = properties(message)?;
        let mandatory = BasicPublishOptions {
            mandatory: true,
            ..Default::default()
        };
        let channel = self.channel().await?;
        let confirmation = async {
            channel.confirm_select(Default::default()).await?;
            let (exchange, key) = (exchange.clone(), key.clone());
            let sent = channel.basic_publish(exchange, key, mandatory, &message.body, properties);
            sent.await?.await
        };
        let missing = match confirmation.await {
            Ok(Confirmation::Ack(None)) => return Ok(Accepted::Stored),
            Ok(Confirmation::Ack(Some(_))) if exchange.is_empty() => {
                format!("there is no queue {key}; list it in broker.topology.queues")
            }
            Ok(Confirmation::Ack(Some(_))) => format!(
                "the exchange {exchange} routes {key} to no queue; list a binding in \
                 broker.topology.bindings"
            ),
            Err(error) if is_gone(&error) => {
                format!("there is no exchange {exchange}; list it in broker.topology.exchanges")
            }
            Ok(_) => bail!("RabbitMQ would not store the message; check the queue's length limit"),
            Err(error) => return Err(error).context("publishing the message to RabbitMQ"),
        };
        Ok(Accepted::Unroutable(missing))
    }

    async fn unready(
        &self,
        processes: &[ProcessId],
        source: Option<&str>,
    ) -> Result<Option<Unready>> {
        let dialect = self.dialect.lock();
        // A queue that belongs to one process says nothing of the others, nor of its own next
        // connection, so then any queue that the message reaches will do.
        let wanted = match source.filter(|queue| dialect.is_shared(queue)) {
            Some(queue) => BTreeSet::from([queue]),
            None => dialect.queues_reached(self.routes.exchange(), self.routes.destination()),
        };
        let reads_none = |p: &ProcessId| dialect.queues_read_by(*p).is_disjoint(&wanted);
        let ever_read = source.is_some() || wanted.iter().any(|queue| dialect.is_shared(queue));
        if !ever_read && !processes.is_empty() && processes.iter().all(reads_none) {
            return Ok(Some(Unready {
                process: None,
                why: self.nobody_reads(&dialect, processes),
                elsewhere: processes
                    .iter()
                    .all(|p| !dialect.queues_read_by(*p).is_empty()),
            }));
        }
        Ok(processes.iter().find_map(|process| {
            let read = dialect.queues_read_by(*process);
            let why = match wanted.difference(&read).find(|q| dialect.is_shared(q)) {
                Some(queue) => format!("has not subscribed to the queue {queue}"),
                None if reads_none(process) => {
                    format!("reads no queue that {} reaches", self.routes.destination())
                }
                None => return None,
            };
            let error = dialect.last_error(*process);
            let error = error.map(|error| format!(" (the broker's last error for it was {error})"));
            Some(Unready {
                process: Some(*process),
                why: why + &error.unwrap_or_default(),
                elsewhere: false,
            })
        }))
    }

    /// RabbitMQ takes its messages back as soon as it notices that a connection has closed, so
    /// there is nothing to hurry.
    async fn give_up(&self, process: ProcessId, _: &[Receipt], _: bool) -> Result<()> {
        self.dialect.lock().forget_polls(process);
        for queue in self.subscriptions(&[]).keys() {
            self.await_departures(queue).await?;
        }
        Ok(())
    }

    async fn discard(&self, source: &str) -> Result<()> {
        // A purge spares what a consumer still holds.
        self.await_departures(source).await?;
        let channel = self.channel().await?;
        let purged = channel.queue_purge(short("a queue", source)?, Default::default());
        match purged.await {
            Err(error) if !is_gone(&error) => {
                Err(error).context(format!("purging the queue {source}"))
            }
            _ => Ok(()),
        }
    }
}

/// Whether the object does not exist, or is exclusive to a connection and so about to go.
fn is_gone(error: &lapin::Error) -> bool {
    use AMQPSoftError::{NOTFOUND, RESOURCELOCKED};
    matches!(error.kind(), ErrorKind::ProtocolError(refusal)
        if matches!(refusal.kind(), AMQPErrorKind::Soft(NOTFOUND | RESOURCELOCKED)))
}

fn short(field: &str, text: &str) -> Result<ShortString> {
    ShortString::try_new(text).map_err(|_| anyhow!("{field}: AMQP allows at most 255 bytes here"))
}

fn arguments(field: &str, given: &BTreeMap<String, Value>) -> Result<FieldTable> {
    let mut table = FieldTable::default();
    for (name, value) in given {
        let value = match (value, value.as_i64(), value.as_f64()) {
            (Value::String(text), ..) => AMQPValue::LongString(text.as_str().into()),
            (Value::Bool(flag), ..) => AMQPValue::Boolean(*flag),
            (_, Some(integer), _) => AMQPValue::LongLongInt(integer),
            (_, _, Some(number)) => AMQPValue::Double(number),
            _ => bail!("{field}.arguments.{name}: use a string, a number or a boolean"),
        };
        table.insert(short(field, name)?, value);
    }
    Ok(table)
}

fn properties(message: &Outgoing) -> Result<BasicProperties> {
    let mut all = BasicProperties::default().with_delivery_mode(PERSISTENT);
    for (name, value) in &message.properties {
        let field = format!("message.properties.{name}");
        let text = short(&field, value)?;
        let not_a_number = || format!("{field}: {value} is not a number in its range");
        all = match name.as_str() {
            "contentType" => all.with_content_type(text),
            "contentEncoding" => all.with_content_encoding(text),
            "correlationId" => all.with_correlation_id(text),
            "replyTo" => all.with_reply_to(text),
            "expiration" => all.with_expiration(text),
            "messageId" => all.with_message_id(text),
            "type" => all.with_type(text),
            "userId" => all.with_user_id(text),
            "appId" => all.with_app_id(text),
            "deliveryMode" => all.with_delivery_mode(value.parse().with_context(not_a_number)?),
            "priority" => all.with_priority(value.parse().with_context(not_a_number)?),
            "timestamp" => all.with_timestamp(value.parse().with_context(not_a_number)?),
            _ => bail!("{field}: AMQP has no such property; use message.headers"),
        };
    }
    if message.headers.is_empty() {
        return Ok(all);
    }
    let mut headers = FieldTable::default();
    for (name, value) in &message.headers {
        let value = AMQPValue::LongString(value.as_str().into());
        headers.insert(short("message.headers", name)?, value);
    }
    Ok(all.with_headers(headers))
}
