//! A stream that does not listen for a while, as during an election.

use anyhow::Result;
use async_nats::jetstream::{self, stream::Config};
use collider_e2e::Local;
use collider_e2e::bare::NATS;
use collider_wire::nats::Nats;

use super::pump::Pump;
use super::{Source, compare, listens, with_server};

fn stream(subject: &str) -> Config {
    Config {
        name: "S".into(),
        subjects: vec![subject.into()],
        ..Config::default()
    }
}

pub async fn nats(local: &Local) -> Result<()> {
    with_server(local, NATS, listens, async |server| {
        let pump = Pump::start(Nats::default(), server.ports[0]).await?;
        let client = async_nats::connect(format!("127.0.0.1:{}", pump.port)).await?;
        let streams = jetstream::new(client.clone());
        compare("Err(NoResponders)", async |source| {
            let mut made = streams.create_stream(stream("paid")).await?;
            match source {
                Source::Server => drop(streams.update_stream(stream("other")).await?),
                Source::Dialect => pump.arm("503").await,
            }
            let refused = client.request("paid", "a".into()).await;
            streams.update_stream(stream("paid")).await?;
            let next = streams.publish("paid", "b".into()).await?.await?;
            let kept = made.info().await?.state.messages;
            streams.delete_stream("S").await?;
            let refused = format!("{:?}", refused.map_err(|error| error.kind()));
            Ok(vec![refused, format!("number {} of {kept}", next.sequence)])
        })
        .await
    })
    .await
}
