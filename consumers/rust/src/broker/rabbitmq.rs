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
use lapin::{Channel, Connection, ConnectionProperties, message};

use super::{Delivery, Receipt, Subscription, Trace};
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
    let durable = QueueDeclareOptions {
        durable: true,
        ..Default::default()
    };

    let mut arguments = FieldTable::default();
    if behaviour == Behaviour::DeadLetter {
        let dead = options.dead_letters();
        channel
            .queue_declare(dead.as_str().into(), durable, FieldTable::default())
            .await?;
        arguments.insert(
            "x-dead-letter-exchange".into(),
            AMQPValue::LongString("".into()),
        );
        arguments.insert(
            "x-dead-letter-routing-key".into(),
            AMQPValue::LongString(dead.into()),
        );
    }
    channel
        .queue_declare(queue.clone(), durable, arguments)
        .await?;
    if behaviour == Behaviour::Republish {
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
    let cumulative = behaviour == Behaviour::WorkerPool;
    Ok(Box::new(Queue {
        connection,
        channel,
        deliveries,
        cumulative,
    }))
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
        ensure!(confirm.await?.is_ack(), "the broker refused the copy");
        self.ack().await
    }

    async fn dead_letter(&self, _body: &[u8]) -> Result<()> {
        sent(
            self.delivery
                .reject(BasicRejectOptions { requeue: false })
                .await?,
        )
    }
}
