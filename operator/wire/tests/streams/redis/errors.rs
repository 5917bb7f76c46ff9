//! A server that is busy.

use collider_wire::Direction::ToServer;
use collider_wire::opaque::Opaque;

use crate::link::{Link, replaced};
use crate::offers::words;
use crate::talk::describe;

fn command(verb: &str) -> Vec<u8> {
    format!("*1\r\n${}\r\n{verb}\r\n", verb.len()).into()
}

#[test]
fn a_command_is_refused_in_its_turn() {
    let mut link = Link::new(Opaque::new("cache"));
    assert_eq!(words(&link.pass(ToServer, &command("MULTI"))), "");
    assert_eq!(
        replaced(&link.fail(&command("INCR"), "busy")),
        command("COLLIDER.BUSY")
    );
    link.pass(ToServer, &command("EXEC"));
    let (heard, events) = link.hear(b"+OK\r\n-ERR unknown command\r\n-EXECABORT\r\n");
    let heard = String::from_utf8(heard).unwrap();
    assert!(heard.starts_with("+OK\r\n-BUSY ") && heard.ends_with(".\r\n-EXECABORT\r\n"));
    assert_eq!(describe(&events), "ok, BUSY, ok");
}

#[test]
fn a_refused_exec_discards_its_transaction() {
    let mut link = Link::new(Opaque::new("cache"));
    assert_eq!(
        replaced(&link.fail(&command("EXEC"), "busy")),
        command("DISCARD")
    );
    assert!(
        link.hear(b"+OK\r\n")
            .0
            .starts_with(b"-EXECABORT Transaction discarded because of: BUSY ")
    );
}
