//! The recipes that start slowly, beside release 0.2.

use anyhow::{Context, Result};
use collider_e2e::catalogue::example;
use collider_e2e::{Form, Local};

use crate::default::{LIMIT, whole_run};
use crate::table::{Table, Target};

pub async fn measure(table: &mut Table) -> Result<()> {
    let old = std::env::var_os("COLLIDER_OLD_PLUGIN").context("dev/bench has not built 0.2")?;
    Local::scope(Form::Command, async |local| {
        for (name, folder) in [("Spring", "spring"), ("Celery", "celery")] {
            let experiment =
                example(&format!("{folder}/experiment"), "fixed")?.without("parallelism");
            let running = local.invoke(&experiment).program(&old).start().await?;
            let before = running.ended_within(LIMIT).await?;
            before.run()?.verified()?;
            let (took, run) = whole_run(local, &experiment).await?;
            let measure = format!("The sweep's {} scenarios, {name}", run.status.played());
            let baseline = ("release 0.2", before.took());
            table.faster(&measure, took, baseline, Target::AtLeast(3.0));
        }
        Ok(())
    })
    .await
}
