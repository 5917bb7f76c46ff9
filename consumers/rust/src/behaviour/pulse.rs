//! A firefly oscillator. Replicas hear each other's pulses through LISTEN and NOTIFY.

use std::{future::poll_fn, sync::Arc, time::Duration};

use anyhow::{Result, bail};
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_postgres::{AsyncMessage, Config, NoTls};

const PERIOD: Duration = Duration::from_millis(200);
/// The echo of a joint pulse must not start the next one early.
const REFRACTORY: Duration = Duration::from_millis(40);

/// Starts the oscillator. The result wakes its waiters on each pulse.
pub fn start(config: Config) -> Arc<Notify> {
    let pulse = Arc::new(Notify::new());
    let fire = Arc::clone(&pulse);
    tokio::spawn(async move {
        loop {
            if let Err(error) = oscillate(&config, &fire).await {
                eprintln!("pulse lost: {error:#}");
            }
            sleep(REFRACTORY).await;
        }
    });
    pulse
}

async fn oscillate(config: &Config, pulse: &Notify) -> Result<()> {
    let (client, mut connection) = config.connect(NoTls).await?;
    let (hear, mut heard) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
            if let AsyncMessage::Notification(notification) = message {
                // The receiver goes only together with the client, which ends this loop.
                let _ = hear.send(notification.process_id());
            }
        }
    });
    let own: i32 = client
        .query_typed_one("SELECT pg_backend_pid()", &[])
        .await?
        .try_get(0)?;
    client.batch_execute("LISTEN pulse").await?;

    let mut due = Instant::now() + PERIOD;
    loop {
        tokio::select! {
            () = sleep_until(due) => {
                due = Instant::now() + PERIOD;
                pulse.notify_waiters();
                client.batch_execute("NOTIFY pulse").await?;
            }
            sender = heard.recv() => match sender {
                None => bail!("the connection closed"),
                Some(sender) if sender == own => {}
                Some(_) => {
                    let now = Instant::now();
                    due = now + advance(due.saturating_duration_since(now));
                }
            },
        }
    }
}

/// The time left after hearing a pulse. The phase doubles, which absorbs a late neighbour at once
/// and pushes an early one on until it is the late one.
fn advance(left: Duration) -> Duration {
    let phase = PERIOD.saturating_sub(left);
    if phase < REFRACTORY {
        left
    } else {
        left.saturating_sub(phase)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_oscillators_fall_into_step_from_any_offset() {
        for offset in 0..200 {
            // The time from one oscillator's pulse to the other's; they swap roles each round.
            let mut gap = Duration::from_millis(offset);
            for _ in 0..10 {
                gap = PERIOD - advance(gap);
            }
            assert!(
                gap.min(PERIOD - gap) < REFRACTORY,
                "{offset} ms ends at {gap:?}"
            );
        }
    }
}
