//! Stories, and the search for bugs that take several faults.

use anyhow::{Result, ensure};
use collider_api::BrokerKind::{Kafka, Nats, RabbitMq, Sqs};
use collider_api::FaultKind::{Burst, DatabaseOutage, Race, Reorder, Replay};
use collider_api::Verdict;
use collider_e2e::catalogue::*;
use collider_e2e::{Experiment, Host, Local};
use serde_json::json;

async fn names_a_failing_given(local: &Local) -> Result<()> {
    let once = "insert into accounts (id) values ('the same')";
    let run = local
        .run(
            &ATOMIC_INCREMENT
                .experiment(Nats)
                .set("message.given", format!("{once};\n{once}")),
        )
        .await?;
    run.inconclusive("InitSqlFailed", "message.given failed at line 2")
}

/// The report of a story has the state that was due beside the one that was left.
async fn reports_both_states(local: &Local) -> Result<()> {
    let experiment = OVERWRITE.found().experiment(Nats).only(&[Replay]);
    let ended = local.invoke(&experiment).ended().await?;
    ended.run()?.ended(Verdict::Violated, "Diverged")?;
    let compared = &ended.history()?.comparisons["replay"].differences;
    let version = compared
        .iter()
        .find(|one| one.path == "accounts[$(ENTITY)].version");
    ensure!(
        version.is_some_and(|one| one.due.ends_with('2') && one.left.ends_with('1')),
        "{compared:?}"
    );
    Ok(())
}

cases! {
    a_dropped_redelivery_takes_two_faults => betrays(DROPS_REDELIVERED, Nats);
    a_careless_takeover_takes_two_crashes => betrays(CARELESS_TAKEOVER.found(), Nats);
    a_replay_gets_past_the_last_event => betrays(LAST_EVENT_ONLY.found(), Nats);
    a_race_loses_an_update => betrays(READ_AND_WRITE, Nats);
    an_early_update_is_dropped => betrays(DROPS_EARLY.found(), Nats);
    an_outage_burns_the_retries => betrays(BURNS_RETRIES, Nats);
    a_burst_loses_a_batch => betrays(SKIPS_BATCH.found(), Nats);
    a_version_check_may_end_in_either_order => keeps_its_state(VERSION_CHECK.found(), &[Replay, Race, Reorder], Nats);
    an_early_update_may_be_handed_back => keeps_its_state(WAITS_FOR_OPENING, &[Race, Reorder, Burst, DatabaseOutage], RabbitMq);
    a_partition_keeps_its_order => relies_on_order(KEYED_DROPS_EARLY.found());
    a_failing_given_is_named => names_a_failing_given();
    the_report_has_both_states => reports_both_states();
}

/// A consumer that never opens the database is searched too, and the verdict names the gap.
async fn needs_no_database(local: &Local) -> Result<()> {
    let run = local.run(&searching(REDIS_SCRIPT, Nats)).await?;
    run.verified()?;
    let scenarios = &run.status.scenarios;
    ensure!(
        scenarios.iter().any(|one| one.fault == Race) && scenarios.iter().any(|one| one.hits == 2),
        "it should play Race, and two faults"
    );
    let gaps = run.message().split_once("Not covered:");
    ensure!(
        gaps.is_some_and(|(_, gaps)| gaps.contains("DatabaseOutage")),
        "{}",
        run.message()
    );
    Ok(())
}

/// Checks that the pruned search and the full one agree on whether there is a violation.
async fn prunes_nothing_away(
    local: &Local,
    experiment: Experiment,
    verdict: Verdict,
) -> Result<()> {
    let experiment = experiment.set("search", json!({"budget": "12m"}));
    let pruned = local.run(&experiment).await?;
    let full = local
        .invoke(&experiment)
        .variable("COLLIDER_TEST_SEARCH", "full")
        .run()
        .await?;
    for run in [&pruned, &full] {
        let coverage = run.status.coverage.unwrap_or_default();
        println!("{coverage:?}, {} violated", run.violations().count());
        ensure!(
            run.status.verdict == Some(verdict) && coverage.left == 0,
            "{}",
            run.message()
        );
    }
    ensure!(
        pruned.status.scenarios.len() < full.status.scenarios.len(),
        "nothing was pruned"
    );
    Ok(())
}

mod full {
    use super::*;

    /// Like `on_each_broker!`, with SQS as well.
    macro_rules! on_all_four {
        ($($name:ident => $check:ident($subject:expr);)+) => {$(
            mod $name {
                use super::*;

                cases! {
                    rabbitmq => $check($subject, RabbitMq);
                    nats => $check($subject, Nats);
                    kafka => $check($subject, Kafka);
                    sqs => $check($subject, Sqs);
                }
            }
        )+};
    }

    macro_rules! every_bug {
        ($way:ident) => {
            on_all_four! {
                drops_redelivered => uncovers(DROPS_REDELIVERED.$way());
                careless_takeover => uncovers(CARELESS_TAKEOVER.$way());
                last_event_only => uncovers(LAST_EVENT_ONLY.$way());
                overwrite => uncovers(OVERWRITE.$way());
                read_and_write => uncovers(READ_AND_WRITE.$way());
                drops_early => uncovers(DROPS_EARLY.$way());
                skips_batch => uncovers(SKIPS_BATCH.$way());
            }
            cases! {
                gives_up_on_rabbitmq => uncovers(GIVES_UP.$way(), RabbitMq);
                gives_up_on_kafka => uncovers(GIVES_UP.$way(), Kafka);
                burns_retries_on_nats => uncovers(BURNS_RETRIES.$way(), Nats);
            }
        };
    }

    macro_rules! every_right_consumer {
        ($way:ident) => {
            on_all_four! {
                inbox_row => survives(INBOX_ROW.$way());
                unique_key => survives(UNIQUE_KEY.$way());
                locked_check => survives(LOCKED_CHECK.$way());
                serializable => survives(SERIALIZABLE.$way());
                exit_on_error => survives(EXIT_ON_ERROR.$way());
                slow => survives(SLOW.$way());
                pooled => survives(POOLED.$way());
                batched => survives(BATCHED.$way());
                republish => survives(REPUBLISH.$way());
                dead_letter => survives(DEAD_LETTER.$way());
                many_threads => survives(MANY_THREADS.$way());
                unique_inbox => survives(UNIQUE_INBOX.$way());
                outbox => survives(OUTBOX.$way());
                stable_key => survives(STABLE_KEY.$way());
                count_attempts => survives(COUNT_ATTEMPTS.$way());
                savepoint => survives(SAVEPOINT.$way());
                fenced_lease => survives(FENCED_LEASE.$way());
                delayed_retry => survives(DELAYED_RETRY.$way());
                timer_retry => survives(TIMER_RETRY.$way());
                generated_ids => survives(GENERATED_IDS.$way());
                heartbeat => survives(HEARTBEAT.$way());
                careful_takeover => survives(CAREFUL_TAKEOVER.$way());
                impatient => survives(IMPATIENT.$way());
                atomic_increment => survives(ATOMIC_INCREMENT.$way());
                version_check => survives(VERSION_CHECK.$way());
                optimistic_lock => survives(OPTIMISTIC_LOCK.$way());
                for_update => survives(FOR_UPDATE.$way());
                waits_for_opening => survives(WAITS_FOR_OPENING.$way());
                claimed_mail => survives(CLAIMED_MAIL.$way());
                create_then_lock => survives(CREATE_THEN_LOCK.$way());
            }
            cases! {
                keyed_read_and_write => survives(KEYED_READ_AND_WRITE.$way(), Kafka);
                keyed_drops_early => survives(KEYED_DROPS_EARLY.$way(), Kafka);
            }
        };
    }

    mod uncovers {
        use super::*;
        every_bug!(found);
    }

    mod uncovers_with_effects {
        use super::*;
        every_bug!(declared);
    }

    mod survives {
        use super::*;
        every_right_consumer!(found);
    }

    mod survives_with_effects {
        use super::*;
        every_right_consumer!(declared);
    }

    mod frameworks {
        use super::*;

        cases! {
            celery => fixed_survives(CELERY);
            spring => fixed_survives(SPRING);
            spring_mysql => fixed_survives(SPRING_MYSQL);
            go => fixed_survives(GO);
            go_outbox => fixed_survives(GO_OUTBOX);
            go_sqs => fixed_survives(GO_SQS);
            node => fixed_survives(NODE);
            node_charge => fixed_survives(NODE_CHARGE);
            node_sqs => fixed_survives(NODE_SQS);
            boto3 => fixed_survives(BOTO3);
        }
    }

    cases! {
        a_redis_script_survives => needs_no_database();
        a_keyed_balance_does_not_race => relies_on_order(KEYED_READ_AND_WRITE);
        pruning_keeps_a_pass => prunes_nothing_away(UNIQUE_KEY.experiment(Nats), Verdict::Verified);
        pruning_keeps_a_loss => prunes_nothing_away(DROPS_REDELIVERED.experiment(Nats), Verdict::Violated);
        pruning_keeps_a_duplicate => prunes_nothing_away(CARELESS_TAKEOVER.experiment(Nats).only(&[collider_api::FaultKind::Crash, collider_api::FaultKind::DatabaseDisconnect]), Verdict::Violated);
    }
}
