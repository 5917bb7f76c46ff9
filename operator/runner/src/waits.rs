//! Every wait and threshold of the runner, with its reason. The engine has its own.

use std::time::Duration;

/// How long the kubelet may take to report a pod's address, or a container's end.
pub const KUBELET_LAG: Duration = Duration::from_secs(5);
/// How long the API server may be away before the run gives up.
pub const API_PATIENCE: Duration = Duration::from_secs(90);
/// The first and the longest pause before a failed call to it is repeated.
pub const API_BACK_OFF: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(2));
/// The pause before a broken watch, or a failed accept, is tried again.
pub const RECONNECT: Duration = Duration::from_millis(500);
/// For a pod's log, which a run can do without.
pub const LOG: Duration = Duration::from_secs(5);
/// How long a deleted pod's gate stays for its preStop hook.
pub const LAST_HOOK: Duration = Duration::from_secs(10);
/// How often to see whether a broker that is being restarted has gone down.
pub const RESTART_POLL: Duration = Duration::from_millis(40);
/// How long a server that is awake may be silent before its packets count as dropped.
pub const DROPPED: Duration = Duration::from_secs(1);
/// How often to see whether the sidecar and the database are up for the check of the isolation.
pub const ISOLATION_POLL: Duration = Duration::from_millis(50);
/// Some network plugins confine a new pod only after a moment. A run that must be isolated waits for that.
pub const POLICY_LAG: Duration = Duration::from_secs(10);
/// How often the watcher lists the sockets that are connecting. Each list has the kernel go through all of the node's.
pub const SOCKET_POLL: Duration = Duration::from_millis(200);
/// The least time between two writes of progress, for each [`SCENARIOS_PER_PACE`] in it. A write costs
/// the API server more than a scenario costs the sandbox.
pub const STATUS_PACE: Duration = Duration::from_millis(500);
pub const SCENARIOS_PER_PACE: usize = 200;
/// How often a runner tries the first shard's, which may not be listening yet.
pub const SHARD_POLL: Duration = Duration::from_millis(100);
/// How long Kubernetes may take to report the address of a runner that has called.
pub const CALLER_LAG: Duration = Duration::from_secs(30);
/// How many callers may be waiting for that.
pub const CALLERS: usize = 256;

/// Each spare pod asks for the consumer's resources. More would gain a sweep little.
pub const MAX_SPARES: usize = 6;
/// How many are prepared before the replicas are ready, whose start they compete with.
pub const EARLY_SPARES: usize = 4;
/// How long after a spare was refused there is taken to be room for one more.
pub const ROOM_RETRY: Duration = Duration::from_secs(10);
/// How long a deleted pod may go on counting against a ResourceQuota.
pub const QUOTA_LAG: Duration = Duration::from_secs(30);
/// Nothing that the runner may watch announces room in a quota.
pub const QUOTA_POLL: Duration = Duration::from_millis(250);
