//! Calls, mail and publishes: what they are called, and which of them a scenario repeated.

use std::collections::{BTreeMap, BTreeSet};

use collider_judge::{Channel, Entry, Event, Fate, History, Identity, MessageId, Setup};

/// What goes out through a channel, in a few words.
pub fn label(channel: &Channel) -> String {
    match channel {
        Channel::Call { method, path, .. } => format!("{method} {path}"),
        Channel::Mail { .. } => "mail".to_owned(),
        Channel::Publish { route } => format!("publish {route}"),
        Channel::Exchange { .. } => "request".to_owned(),
    }
}

/// The stub or the companion at its far end, if that is not the broker.
pub fn receiver(channel: &Channel) -> Option<&str> {
    match channel {
        Channel::Call { to, .. } | Channel::Mail { to } | Channel::Exchange { to } => Some(to),
        Channel::Publish { .. } => None,
    }
}

/// Whether it is known to matter at its far end. A read is recorded only if an effect counts it.
pub fn acts(channel: &Channel) -> bool {
    !matches!(channel, Channel::Exchange { .. })
}

struct Sending<'a> {
    channel: Channel,
    message: Option<MessageId>,
    identity: Option<&'a Identity>,
}

/// What the consumer sends when no fault strikes.
pub struct Usual {
    /// The history's format.
    format: u32,
    /// How many sendings one message makes through each channel.
    counts: BTreeMap<Channel, usize>,
    /// The channels that the idle consumer uses.
    background: BTreeSet<Channel>,
}

/// More sendings through one channel than the scenario's messages make with no fault.
pub struct Repeat {
    /// `mail to smtp: 2 times, and 1 with no fault`.
    pub sentence: String,
    /// Whether the far side can tell the repeats by their key, id or bytes, or `ignore` lists it.
    pub is_harmless: bool,
}

impl Usual {
    /// Reads the fault-free part of a history.
    pub fn of(history: &History) -> Self {
        let mut usual = Self {
            format: history.format,
            counts: BTreeMap::new(),
            background: BTreeSet::new(),
        };
        let (mut messages, mut is_idle) = (0, false);
        for event in history.learning().iter().map(|entry| &entry.event) {
            match (event, usual.sending(event)) {
                (Event::Published { .. }, _) => (messages, is_idle) = (messages + 1, false),
                (Event::Idle, _) => is_idle = true,
                (_, Some(sending)) if is_idle && sending.message.is_none() => {
                    usual.background.insert(sending.channel);
                }
                (_, Some(sending)) => *usual.counts.entry(sending.channel).or_default() += 1,
                _ => {}
            }
        }
        (usual.counts.values_mut()).for_each(|all| *all = all.div_ceil(messages.max(1)));
        usual
    }

    /// Whether a sending is one that the idle consumer makes too.
    pub fn is_background(&self, channel: &Channel, message: Option<MessageId>) -> bool {
        message.is_none() && self.background.contains(channel)
    }

    /// What a scenario, given by its entries, sent too often.
    pub fn repeats(&self, setup: &Setup, entries: &[Entry]) -> Vec<Repeat> {
        let events = || entries.iter().map(|entry| &entry.event);
        // Each message of a story sends what it sends, and its verdict says if that was too much.
        if events()
            .any(|e| matches!(e, Event::ScenarioStarted(scenario) if scenario.fault.is_story()))
        {
            return Vec::new();
        }
        let messages: BTreeSet<_> = events()
            .filter_map(|event| match event {
                Event::Published { message, .. } => Some(*message),
                _ => None,
            })
            .collect();
        let mut sent: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for sending in events().filter_map(|event| self.sending(event)) {
            if sending.message.is_none_or(|own| messages.contains(&own))
                && !self.is_background(&sending.channel, sending.message)
            {
                sent.entry(sending.channel)
                    .or_default()
                    .push(sending.identity);
            }
        }
        let repeat = |(channel, identities): (Channel, Vec<Option<&Identity>>)| {
            let usual = self.counts.get(&channel).copied().unwrap_or(0) * messages.len();
            let known: BTreeSet<_> = identities.iter().flatten().collect();
            let distinct = known.len() + identities.iter().filter(|one| one.is_none()).count();
            let is_recognizable = distinct <= usual.max(1);
            let alike = match known.first() {
                Some(Identity::Key(_)) if is_recognizable => " with the same key",
                Some(Identity::Bytes(_)) if is_recognizable => " with the same bytes",
                _ => "",
            };
            let to = receiver(&channel).map(|to| format!(" to {to}"));
            let (what, to, times) = (label(&channel), to.unwrap_or_default(), identities.len());
            (times > usual.max(1)).then(|| Repeat {
                sentence: format!("{what}{to}: {times} times{alike}, and {usual} with no fault"),
                is_harmless: is_recognizable || setup.ignores_channel(&channel),
            })
        };
        sent.into_iter().filter_map(repeat).collect()
    }

    fn sending<'a>(&self, event: &'a Event) -> Option<Sending<'a>> {
        match event {
            Event::Sent(sent) if acts(&sent.channel) && !sent.looped => Some(Sending {
                channel: sent.channel.clone(),
                message: sent.message,
                identity: sent.identity.as_ref(),
            }),
            // The first format has no other record of a publish.
            Event::Republished {
                message,
                route,
                fate: Fate::Parked | Fate::Discarded,
                ..
            } if self.format == 1 => Some(Sending {
                channel: Channel::Publish {
                    route: route.clone(),
                },
                message: Some(*message),
                identity: None,
            }),
            _ => None,
        }
    }
}
