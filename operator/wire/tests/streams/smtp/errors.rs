//! Mails that are not taken.

use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::opaque::Opaque;
use collider_wire::smtp::Smtp;
use collider_wire::{Dialect, Handling};

use crate::link::{Link, answered};
use crate::offers::words;
use crate::talk::describe;

const ENVELOPE: &[u8] = b"MAIL FROM:<a@b>\r\nRCPT TO:<c@d>\r\nDATA\r\n";
const GO_ON: &[u8] = b"250 OK\r\n250 OK\r\n354 Go on\r\n";
const MAIL: &[u8] = b"Subject: hi\r\n\r\n.\r\n";

fn greeted<D: Dialect>(dialect: D) -> Link<D> {
    let mut link = Link::new(dialect);
    link.pass(ToClient, b"220 mail\r\n");
    assert_eq!(words(&link.pass(ToServer, b"EHLO me\r\n")), "");
    link.pass(ToClient, b"250 mail\r\n");
    link
}

fn goes_on(link: &mut Link<impl Dialect>) {
    link.pass(ToServer, ENVELOPE);
    assert_eq!(link.hear(GO_ON).0, GO_ON);
    assert!(describe(&link.pass(ToServer, MAIL)).ends_with("c@d [hi]"));
    let (heard, events) = link.hear(b"250 OK\r\n");
    assert_eq!(
        (&heard[..], &*describe(&events)),
        (&b"250 OK\r\n"[..], "ok")
    );
}

#[test]
fn a_stub_refuses_a_mail_at_its_end() {
    let mut link = greeted(Smtp::new("mail"));
    link.pass(ToServer, ENVELOPE);
    link.pass(ToClient, GO_ON);
    let failed = link.fail(MAIL, "451");
    assert_eq!(
        (failed.handling, failed.events),
        (Handling::Forward, vec![])
    );
    let (heard, events) = link.hear(b"250-Taken\r\n250 OK\r\n");
    let heard = String::from_utf8(heard).unwrap();
    assert!(heard.starts_with("451 ") && heard.lines().count() == 1);
    assert_eq!(describe(&events), "SMTP 451");
    goes_on(&mut link);
}

#[test]
fn a_companion_never_hears_of_a_refused_mail() {
    let mut link = greeted(Opaque::new("mail"));
    for (commands, codes) in [
        (&b"mail from:<a@b>\r\n"[..], "451"),
        (ENVELOPE, "451 503 503"),
    ] {
        let failed = link.fail(commands, "451");
        let replies = answered(&failed);
        assert_eq!(
            Vec::from_iter(replies.lines().map(|line| &line[..3])).join(" "),
            codes
        );
        assert_eq!(describe(&failed.events), "SMTP 451");
        goes_on(&mut link);
    }
    link.pass(ToServer, ENVELOPE);
    link.pass(ToClient, GO_ON);
    assert_eq!(
        words(&link.pass(ToServer, b"MAIL FROM: a line of the mail\r\n")),
        ""
    );
}
