//! A companion that speaks RESP.

mod broker;
mod errors;

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::opaque::Opaque;
use proptest::prelude::*;

use crate::link::{Link, Script, seeded, sent, sizes};
use crate::talk::{describe, garbled, script, survives};

fn transaction() -> Script {
    script(&[
        (
            ToServer,
            "*1\r\n$5\r\nmulti\r\n*3\r\n$6\r\nINCRBY\r\n$4\r\na\r\nb\r\n$1\r\n5\r\n*1\r\n$4\r\nEXEC\r\n",
        ),
        (
            ToClient,
            "+OK\r\n>1\r\n+news\r\n+QUEUED\r\n*2\r\n:5\r\n%1\r\n+k\r\n$-1\r\n",
        ),
    ])
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn each_command_of_a_pipeline_is_a_step_however_it_is_split(sizes in sizes()) {
        let events = Link::new(Opaque::new("cache")).play(&transaction(), &sizes).unwrap();
        prop_assert_eq!(describe(&events), "cache-multi: cache MULTI, command, cache-incrby: cache INCRBY, command, cache-exec: cache EXEC, command, ok, ok, ok");
        prop_assert_eq!(Link::new(Opaque::new("cache")).passed(&transaction(), sizes[0]), sent(&transaction()));
    }

    #[test]
    fn any_bytes_pass(script in garbled(transaction()), size in 1..50_usize) {
        survives(Opaque::new("cache"), &script, size).unwrap();
    }
}
