//! A sealed local sweep beside the same one with `--unsealed`.

use anyhow::Result;
use collider_api::BrokerKind::{Kafka, Nats};
use collider_e2e::catalogue::example;
use collider_e2e::{Form, Local};

use crate::runs;
use crate::table::{Table, Target, median, time};

const REPEATS: usize = 5;

pub async fn measure(table: &mut Table) -> Result<()> {
    let experiments = [
        ("Rust on NATS", runs::experiment(Nats, "idempotent")),
        ("Rust on Kafka", runs::experiment(Kafka, "idempotent")),
        ("Node with a stub", example("node/charge", "fixed")?),
    ];
    Local::scope(Form::Command, async |local| {
        for (name, experiment) in &experiments {
            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..REPEATS {
                for (flags, times) in ["", "--unsealed"].into_iter().zip(&mut times) {
                    let ended = local.invoke(experiment).flags(flags).ended().await?;
                    ended.run()?.verified()?;
                    eprintln!("{name} {flags}: {}", time(ended.took()));
                    times.push(ended.took());
                }
            }
            let [sealed, unsealed] = times.map(median);
            let measure = format!("A sealed local sweep, {name}");
            table.as_long(
                &measure,
                sealed,
                ("with `--unsealed`", unsealed),
                Target::AtMost(1.05),
            );
        }
        Ok(())
    })
    .await
}
