//! RabbitMQ, through lapin.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use futures::{StreamExt, stream::BoxStream};
use lapin::options::{
    BasicAckOptions, BasicConsumeOptions, BasicGetOptions, BasicNackOptions, BasicPublishOptions,
    BasicQosOptions, BasicRejectOptions, ConfirmSelectOptions, QueueDeclareOptions,
};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::{BasicProperties, Channel, Connection, ConnectionProperties, message};

use super::{Delivery, Publisher, Receipt, Subscription, Trace};
use crate::{behaviour::Behaviour, options::Options};

const POLL_PAUSE: Duration = Duration::from_millis(50);

type Deliveries = BoxStream<'static, lapin::Result<message::Delivery>>;

struct Queue {
    connection: Connection,
    channel: Channel,
    deliveries: Deliveries,
    cumulative: bool,
}

struct Tag {
    channel: Channel,
    delivery: message::Delivery,
    cumulative: bool,
}

pub async fn subscribe(options: &Options) -> Result<Box<dyn Subscription>> {
    let behaviour = options.behaviour;
    let connection =
        Connection::connect(&options.broker_url, ConnectionProperties::default()).await?;
    let channel = connection.create_channel().await?;
    let queue = ShortString::from(options.destination.as_str());

    let arguments = match behaviour {
        Behaviour::DeadLetter => {
            declare(&channel, &options.dead_letters(), FieldTable::default()).await?;
            dead_letters_to(&options.dead_letters())
        }
        Behaviour::DelayedRetry | Behaviour::RetryRing => {
            let waiting = format!("{}.wait", options.destination);
            let ttl = AMQPValue::LongLongInt(options.retry_delay.as_millis().try_into()?);
            let mut back = dead_letters_to(&options.destination);
            back.insert("x-message-ttl".into(), ttl);
            declare(&channel, &waiting, back).await?;
            dead_letters_to(&waiting)
        }
        _ => FieldTable::default(),
    };
    declare(&channel, &options.destination, arguments).await?;
    if matches!(behaviour, Behaviour::Republish | Behaviour::SkipsAhead) {
        channel
            .confirm_select(ConfirmSelectOptions::default())
            .await?;
    }

    let no_ack = behaviour == Behaviour::NoAck;
    let deliveries = if options.poll {
        poll(channel.clone(), queue, no_ack)
    } else {
        channel
            .basic_qos(behaviour.prefetch(), BasicQosOptions::default())
            .await?;
        let consume = BasicConsumeOptions {
            no_ack,
            ..Default::default()
        };
        channel
            .basic_consume(queue, "".into(), consume, FieldTable::default())
            .await?
            .boxed()
    };
    let deliveries = match options.ignore_cancel {
        true => deliveries.chain(futures::stream::pending()).boxed(),
        false => deliveries,
    };
    let cumulative = behaviour == Behaviour::WorkerPool;
    Ok(Box::new(Queue {
        connection,
        channel,
        deliveries,
        cumulative,
    }))
}

async fn declare(channel: &Channel, queue: &str, arguments: FieldTable) -> Result<()> {
    let durable = QueueDeclareOptions {
        durable: true,
        ..Default::default()
    };
    channel
        .queue_declare(queue.into(), durable, arguments)
        .await?;
    Ok(())
}

fn dead_letters_to(queue: &str) -> FieldTable {
    let mut arguments = FieldTable::default();
    for (name, value) in [
        ("x-dead-letter-exchange", ""),
        ("x-dead-letter-routing-key", queue),
    ] {
        arguments.insert(name.into(), AMQPValue::LongString(value.into()));
    }
    arguments
}

fn poll(channel: Channel, queue: ShortString, no_ack: bool) -> Deliveries {
    futures::stream::try_unfold((channel, queue), move |(channel, queue)| async move {
        loop {
            match channel
                .basic_get(queue.clone(), BasicGetOptions { no_ack })
                .await?
            {
                Some(message) => return Ok(Some((message.delivery, (channel, queue)))),
                None => tokio::time::sleep(POLL_PAUSE).await,
            }
        }
    })
    .boxed()
}

#[async_trait]
impl Subscription for Queue {
    async fn next(&mut self) -> Result<Delivery> {
        let mut delivery = self
            .deliveries
            .next()
            .await
            .context("the consumer was cancelled")??;
        Ok(Delivery {
            body: std::mem::take(&mut delivery.data),
            is_repeat: delivery.redelivered,
            trace: Trace::Redelivered(delivery.redelivered),
            receipt: Box::new(Tag {
                channel: self.channel.clone(),
                delivery,
                cumulative: self.cumulative,
            }),
        })
    }

    async fn close(self: Box<Self>) {
        // This fails only when the connection is gone already.
        let _ = self.connection.close(200, "done".into()).await;
    }
}

fn sent(sent: bool) -> Result<()> {
    ensure!(sent, "the channel has closed");
    Ok(())
}

#[async_trait]
impl Receipt for Tag {
    async fn ack(&self) -> Result<()> {
        sent(
            self.delivery
                .ack(BasicAckOptions {
                    multiple: self.cumulative,
                })
                .await?,
        )
    }

    async fn redeliver(&self) -> Result<()> {
        sent(
            self.delivery
                .nack(BasicNackOptions {
                    multiple: false,
                    requeue: true,
                })
                .await?,
        )
    }

    /// The queue's dead letters wait out the delay in a second queue, and come back from there.
    async fn postpone(&self, _delay: Duration) -> Result<()> {
        self.dead_letter(&[]).await
    }

    async fn republish(&self, body: &[u8]) -> Result<()> {
        let message::Delivery {
            exchange,
            routing_key,
            properties,
            ..
        } = &self.delivery;
        let options = BasicPublishOptions::default();
        let confirm = self
            .channel
            .basic_publish(
                exchange.clone(),
                routing_key.clone(),
                options,
                body,
                properties.clone(),
            )
            .await?;
        match confirm.await?.is_ack() {
            true => self.ack().await,
            false => self.redeliver().await,
        }
    }

    async fn dead_letter(&self, _body: &[u8]) -> Result<()> {
        sent(
            self.delivery
                .reject(BasicRejectOptions { requeue: false })
                .await?,
        )
    }
}

struct Events {
    /// Dropping it would close the channel.
    _connection: Connection,
    channel: Channel,
    queue: ShortString,
}

pub(super) async fn publisher(options: &Options) -> Result<Box<dyn Publisher>> {
    let connection =
        Connection::connect(&options.broker_url, ConnectionProperties::default()).await?;
    let channel = connection.create_channel().await?;
    declare(&channel, &options.events, FieldTable::default()).await?;
    channel
        .confirm_select(ConfirmSelectOptions::default())
        .await?;
    Ok(Box::new(Events {
        _connection: connection,
        channel,
        queue: options.events.as_str().into(),
    }))
}

#[async_trait]
impl Publisher for Events {
    async fn publish(&self, id: Option<&str>, body: &[u8]) -> Result<()> {
        let mut properties = BasicProperties::default();
        if let Some(id) = id {
            properties = properties.with_message_id(id.into());
        }
        let options = BasicPublishOptions::default();
        let confirm = self
            .channel
            .basic_publish("".into(), self.queue.clone(), options, body, properties)
            .await?;
        ensure!(confirm.await?.is_ack(), "the broker refused the event");
        Ok(())
    }

    fn is_open(&self) -> bool {
        self.channel.status().connected()
    }
}
