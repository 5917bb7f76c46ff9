//! The consumers on real frameworks, swept as their example experiments describe them.

use collider_e2e::catalogue::*;

cases! {
    celery_wrong => wrong(CELERY);
    spring_wrong => wrong(SPRING);
    go_wrong => wrong(GO);
    go_fixed => fixed(GO);
    node_wrong => wrong(NODE);
    node_fixed => fixed(NODE);
}

/// These two start slowly, and a sweep starts them a dozen times.
mod full {
    use super::*;

    cases! {
        celery_fixed => fixed(CELERY);
        spring_fixed => fixed(SPRING);
    }
}
