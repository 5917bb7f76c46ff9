//! Addresses that the spec does not list.

use collider_api::{Mode, Verdict};
use collider_history::DialResult::{self, *};
use collider_history::{Dial, Event};
use collider_judge::Judgement;

use crate::script::{CHECK, INSERT, Script};

/// A consumer that is right, but for its attempts: while it starts, with so many of its four fault-free
/// messages, and in its scenario.
fn dialling(
    attempts: &[(&str, Option<u16>, DialResult)],
    at_start: bool,
    messages: usize,
) -> Judgement {
    let dial = |script: &mut Script, is_handling: bool| {
        for &(host, port, result) in attempts {
            let (host, message) = (host.into(), is_handling.then_some(script.message));
            script.push(Event::Dialled(Box::new(Dial {
                process: 0,
                host,
                port,
                message,
                result,
            })));
        }
    };
    let mut script = Script::new(Mode::Idempotent);
    at_start.then(|| dial(&mut script, false));
    for number in 0..4 {
        script.publish().deliver(0).run(0, CHECK).run(0, INSERT);
        (number < messages).then(|| dial(&mut script, true));
        script.stored().ack(0).count(1.0);
    }
    script.push(Event::Idle).learn();
    dial(script.begin("disconnect-before-ack").lose_the_ack(), true);
    script.deliver(1).run(1, CHECK).ack(1).finish(1.0)
}

#[test]
fn a_refusal_counts_unless_the_consumer_tries_with_no_message_and_seldom_with_one() {
    for (at_start, messages, expected) in [
        (false, 4, "UnlistedAddress"),
        (false, 0, "UnlistedAddress"),
        (true, 4, "UnlistedAddress"),
        (true, 1, "AsPredicted"),
    ] {
        let judgement = dialling(&[("cache", Some(6379), Refused)], at_start, messages);
        assert_eq!(judgement.reason, expected, "{at_start} {messages}");
        assert!(judgement.warnings[0].message.contains("cache:6379"));
    }
}

#[test]
fn each_way_to_fail_is_no_pass_but_for_telemetry() {
    for (attempts, fix) in [
        (
            &[("rabbitmq", Some(5672), Refused)][..],
            Some("add rabbitmq to broker.aliases"),
        ),
        (
            &[("/tmp/.s.PGSQL.5432", None, Refused)],
            Some("$(DATABASE_URL)"),
        ),
        (&[("psp.test", Some(443), Distrusted)], Some("$(CA_FILE)")),
        (
            &[("meter", Some(9999), Dropped)],
            Some(r#"ignore: ["meter:9999"]"#),
        ),
        (&[("psp.test", None, LookedUp)], Some("stubs or companions")),
        (
            &[("psp.test", None, LookedUp), ("psp.test", Some(443), Https)],
            None,
        ),
        (&[("mq.test", Some(7000), Unused)], Some("sent nothing")),
        (
            &[
                ("psp.test", Some(443), Unused),
                ("psp.test", Some(443), Https),
            ],
            None,
        ),
        (
            &[
                ("psp.test", Some(443), Refused),
                ("psp.test", Some(443), Https),
            ],
            Some("was refused"),
        ),
        (&[("localhost", Some(8125), Dropped)], None),
        (&[("localhost", None, Refused)], Some("to see which port")),
        (&[("fd00:ec2::254", None, Refused)], None),
        (&[("169.254.169.254", Some(80), Refused)], None),
    ] {
        let judgement = dialling(attempts, false, 4);
        assert_eq!(
            judgement.verdict == Verdict::Verified,
            fix.is_none(),
            "{attempts:?}"
        );
        assert!(
            judgement.message.contains(fix.unwrap_or("as predicted")),
            "{}",
            judgement.message
        );
    }
}

#[test]
fn the_entry_for_an_unlisted_host_leads_the_same_call_to_a_stub() {
    for (host, port, result, entry) in [
        (
            "localhost",
            8080,
            Http,
            "{name: localhost-8080, port: 8080, responses",
        ),
        ("psp", 80, Http, "{name: psp, responses"),
        (
            "10.0.0.7",
            443,
            Https,
            "{name: at-10-0-0-7, aliases: [10.0.0.7], tls: true,",
        ),
        (
            "mx.test",
            587,
            Smtp,
            "{name: mx-test, aliases: [mx.test], port: 587, tls: true, protocol: SMTP}",
        ),
    ] {
        let warning = &dialling(&[(host, Some(port), result)], false, 4).warnings[0];
        assert!(warning.message.contains(entry), "{}", warning.message);
    }
}
