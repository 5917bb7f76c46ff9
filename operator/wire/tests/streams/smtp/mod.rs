use collider_wire::Direction::{ToClient, ToServer};
use collider_wire::smtp::Smtp;
use collider_wire::{Event, MAX_FRAME, MAX_KEPT, Outbound};
use proptest::prelude::*;

mod errors;

use crate::link::{Link, Script, seeded, sizes};
use crate::talk::{describe, garbled, script, survives};

pub fn conversation() -> Script {
    script(&[
        (ToClient, "220 mail ESMTP\r\n"),
        (ToServer, "EHLO me\r\n"),
        (ToClient, "250-mail\r\n250 PIPELINING\r\n"),
        (
            ToServer,
            "MAIL FROM:<a@x.test>\r\nRCPT TO:<nobody@x.test>\r\nDATA\r\n",
        ),
        (ToClient, "250 OK\r\n550 Who?\r\n554 No recipient\r\n"),
        (
            ToServer,
            "MAIL FROM:<>\r\nrcpt to:<b@x.test> NOTIFY=NEVER\r\nRCPT TO:<c>\r\ndata\r\n",
        ),
        (ToClient, "250 OK\r\n250 OK\r\n250 OK\r\n354 Go on\r\n"),
        (
            ToServer,
            "Subject: =?utf-8?Q?Pay=C3=A9?=\r\n\r\n..\r\nSTARTTLS\r\n.\r\nNOOP\r\n",
        ),
        (ToClient, "250 Queued\r\n250 OK\r\n"),
        (
            ToServer,
            "MAIL FROM:<>\r\nRCPT TO:<d>\r\nBDAT 9\r\nSubject: BDAT 7 LAST\r\nTwo\r\n\r\n",
        ),
        (ToClient, "250 OK\r\n250 OK\r\n250 OK\r\n452 Full\r\n"),
    ])
}

fn text_of(mail: &str) -> String {
    let bytes = format!("DATA\r\n{mail}\r\n.\r\n");
    let events = Link::new(Smtp::new("smtp")).play(&script(&[(ToServer, &bytes)]), &[16 << 10]);
    match &events.unwrap()[..] {
        [
            _,
            Event::Outbound(Outbound::Mail {
                subject,
                headers,
                parts,
                ..
            }),
        ] => {
            let head = headers
                .iter()
                .map(|(name, value)| format!("{name}: {}", value.escape_ascii()));
            format!(
                "{}{subject}{}",
                String::from_iter(head),
                String::from_utf8_lossy(&parts.concat())
            )
        }
        other => panic!("{} events", other.len()),
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn only_the_end_of_a_mail_is_a_request_however_split(sizes in sizes()) {
        let events = Link::new(Smtp::new("smtp")).play(&conversation(), &sizes).unwrap();
        prop_assert_eq!(
            describe(&events),
            "smtp-mail: smtp mail, b@x.test c [Payé], ok, smtp-mail: smtp mail, d [Two], SMTP 452"
        );
    }

    #[test]
    fn any_input_is_passed_on_or_refused(script in garbled(conversation()), size in 1..80_usize) {
        if let Err(refusal) = survives(Smtp::new("smtp"), &script, size) {
            prop_assert!(refusal.0.contains("TLS"));
        }
    }

    #[test]
    fn any_mail_is_one_mail(mail in garbled(script(&[(ToServer, ENCODED)]))) {
        let bytes: Vec<_> = mail.into_iter().flat_map(|part| part.1).collect();
        text_of(&String::from_utf8_lossy(&bytes).replace('.', ".."));
    }
}

const ENCODED: &str = "To: in-header@x.test\r\nSubject: =?utf-8?B?aW4tc3ViamVjdA==?=\r\n\
    Content-Type: multipart/mixed; boundary=b\r\n\r\n\
    --b\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\nin-quo=\r\nted\r\n\
    --b\r\nContent-Type: application/pdf\r\nContent-Transfer-Encoding: base64\r\n\r\naW4tYmFz\r\nZTY0\r\n\
    --b\r\nContent-Type: message/rfc822\r\n\r\nContent-Transfer-Encoding: base64\r\n\r\naW4taW5uZXI=\r\n\
    --b--";

#[test]
fn a_value_is_found_in_any_part_and_encoding() {
    let text = text_of(ENCODED);
    for place in ["header", "subject", "quoted", "base64", "inner"] {
        assert!(text.contains(&format!("in-{place}")), "{place}: {text}");
    }
    assert!(text_of("no headers").contains("no headers"));
}

#[test]
fn of_a_huge_or_deeply_nested_mail_the_start_is_kept() {
    let nested = "Content-Type: message/rfc822\r\n\r\n".repeat(40_000);
    for mail in [format!("\r\n{}", "a".repeat(MAX_FRAME + 1)), nested] {
        let text = text_of(&format!("To: ann\r\n{mail}"));
        assert!(text.to_lowercase().starts_with("to: ann"));
        assert!(text.len() < MAX_KEPT + 100, "{}", text.len());
    }
}

#[test]
fn tls_is_refused_with_the_fix() {
    for bytes in ["STARTTLS\r\n", "\x16\x03\x01"] {
        let refusal = Link::new(Smtp::new("smtp")).feed(ToServer, bytes.as_bytes());
        assert!(
            refusal
                .unwrap_err()
                .0
                .contains("turn off both SSL and STARTTLS")
        );
    }
}
