//! `KillChild`, on a command.

use std::time::Duration;

use anyhow::Result;
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local, Run};
use serde_json::json;

cases! {
    celery_acks_for_a_lost_worker => celery_loses_a_worker("late");
    celery_hands_its_task_back => celery_loses_a_worker("fixed");
}

mod full {
    use super::*;

    /// It borrows the libraries of a reference consumer.
    fn python() -> Vec<String> {
        let tools = std::env::var("COLLIDER_CACHE").unwrap_or_default() + "/tools";
        vec![
            "env".into(),
            format!("PYTHONPATH={tools}/consumer-pika/out"),
            format!("{tools}/cpython/env/bin/python3"),
        ]
    }

    /// A host with these options for `neighbours.py`, and these flags.
    struct Weaker<'a>(&'a Local, &'a str, &'a str);

    impl Host for Weaker<'_> {
        async fn run_within(&self, experiment: &Experiment, _: Duration) -> Result<Run> {
            let invocation = self.0.invoke(experiment).beside_neighbours(self.1);
            invocation.flags(self.2).run().await
        }
    }

    async fn with_a_weaker_seal(local: &Local, how: &str, flags: &str) -> Result<()> {
        kills_the_child(&Weaker(local, how, flags), &python(), "inherited").await
    }

    async fn with_toxics(local: &Local) -> Result<()> {
        let toxic = json!({"type": "latency", "attributes": {"latency": 1}});
        let fault = json!({"kind": "KillChild", "toxics": [toxic]});
        let experiment = with_children(&python(), "fork wrong").hits(fault, 1);
        let run = local.run(&experiment).await?;
        run.inconclusive("PointNotFound", "with no toxics")
    }

    cases! {
        a_fork_for_each_message => kills_the_child(&python(), "fork");
        an_inherited_connection => kills_the_child(&python(), "inherited");
        a_wrapper_a_thread_and_an_idle_child_take_no_step => finds_no_child(&python());
        behind_the_guard_alone => with_a_weaker_seal("--user --forbid namespaces", "");
        unsealed => with_a_weaker_seal("", "--unsealed");
        toxics_hide_the_children => with_toxics();
    }
}
