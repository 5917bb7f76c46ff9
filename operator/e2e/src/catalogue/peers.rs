//! The bugs that show only when a peer refuses or stalls, in a batch, or on a second message's own path.

use anyhow::{Result, ensure};
use collider_api::BrokerKind;
use collider_api::Cause::{self, *};
use collider_api::FaultKind::{self, *};
use collider_api::Outcome::{self, *};

use super::subject::{Consumer, Needs, SHORT_TIMEOUT, keyed, plain};
use crate::{Experiment, Host};

/// A wrong consumer, its fix, and the kind of fault that tells them apart.
#[derive(Clone, Copy)]
pub struct Twins {
    wrong: Consumer,
    right: Consumer,
    kind: FaultKind,
    outcome: Outcome,
    cause: Cause,
    /// How the name of a scenario ends that must show it.
    scenario: &'static str,
}

pub const IGNORES_STATUS: Twins = Twins {
    wrong: keyed("ignores-status").needing(Needs::Provider),
    right: keyed("stable-key").needing(Needs::Provider),
    kind: ErrorReply,
    outcome: Lost,
    cause: RefusalIgnored,
    scenario: "-503-before-psp-post-charges",
};
pub const WAITS_FOR_EVER: Twins = Twins {
    wrong: keyed("waits-for-ever").needing(Needs::Provider),
    right: keyed("stable-key --call-timeout 1s").needing(Needs::Provider),
    kind: Hang,
    outcome: Stuck,
    cause: NoTimeout,
    scenario: "-after-psp-post-charges",
};
pub const REQUEUES_MALFORMED: Twins = Twins {
    wrong: keyed("requeues-malformed"),
    right: keyed("unique-key"),
    kind: Poison,
    outcome: Stuck,
    cause: PoisonKept,
    scenario: "poison",
};
pub const UNCLAIMED_MAIL: Twins = Twins {
    wrong: keyed("unclaimed-mail").needing(Needs::MailServer),
    right: CLAIMED_MAIL,
    kind: Delay,
    outcome: Duplicated,
    cause: UnclaimedRow,
    scenario: "-before-smtp-mail",
};
pub const LAST_RESULT: Twins = Twins {
    wrong: keyed("last-result"),
    right: keyed("batched"),
    kind: ErrorReply,
    outcome: Lost,
    cause: FailedMemberAcked,
    scenario: "-of-batch",
};
/// It needs a broker that keeps the order.
pub const SKIPS_AHEAD: Twins = Twins {
    wrong: plain("skips-ahead").needing(Needs::KeyedAccount),
    right: plain("version-check").needing(Needs::KeyedAccount),
    kind: ErrorReply,
    outcome: Diverged,
    cause: OrderBroken,
    scenario: "-of-group",
};
pub const CREATE_THEN_WRITE: Twins = Twins {
    wrong: plain("create-then-write").needing(Needs::NewAccount),
    right: CREATE_THEN_LOCK,
    kind: Race,
    outcome: Diverged,
    cause: LostUpdate,
    scenario: "-of-second-message",
};

pub const CLAIMED_MAIL: Consumer = keyed("claimed-mail").needing(Needs::MailServer);
pub const CREATE_THEN_LOCK: Consumer = plain("create-then-lock").needing(Needs::NewAccount);

impl Twins {
    fn experiment(self, consumer: Consumer, broker: BrokerKind) -> Experiment {
        let experiment = consumer.found().experiment(broker).only(&[self.kind]);
        experiment.set("timeouts.scenario", SHORT_TIMEOUT)
    }
}

/// Checks that the kind of fault catches the wrong one where it should, and passes the right one.
pub async fn tells_apart(host: &impl Host, twins: Twins, broker: BrokerKind) -> Result<()> {
    let run = host.run(&twins.experiment(twins.wrong, broker)).await?;
    run.violated()?;
    let mut there = run
        .violations()
        .filter(|one| one.name.ends_with(twins.scenario));
    ensure!(
        there.any(|one| (one.outcome, one.cause) == (Some(twins.outcome), Some(twins.cause))),
        "no scenario that ends in {} is {} by {}",
        twins.scenario,
        twins.outcome,
        twins.cause
    );
    host.run(&twins.experiment(twins.right, broker))
        .await?
        .verified()
}
