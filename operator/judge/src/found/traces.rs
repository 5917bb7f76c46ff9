//! Puts each changed row and each sending down to a message.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::history::{Change, Channel, Event, MessageId, Outlet, Row, Sent};

/// What every message has done so far. It takes all events of a history, in order.
#[derive(Clone, Debug, Default)]
pub struct Traces {
    traces: BTreeMap<MessageId, Trace>,
    /// The rows that messages have inserted, by the digest of their present version.
    lives: HashMap<String, Vec<(MessageId, usize)>>,
    /// The messages of the scenario that began last, or the last fault-free one.
    window: Vec<MessageId>,
    in_scenario: bool,
    idle: bool,
    staging: bool,
    /// The index of the end of learning, and of the last survey.
    learned: Option<usize>,
    surveyed: Option<usize>,
    learning: Vec<MessageId>,
    noise: BTreeSet<Facet>,
    /// The index of the next event.
    at: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub deeds: Vec<Deed>,
    /// Whether others were in flight beside it, so that only what names it is surely its own.
    pub crowded: bool,
    /// Its offsets or sequence numbers at the broker.
    pub positions: BTreeSet<u64>,
    /// When its time ran out. Nothing after that makes up for what was missing.
    pub overdue: Option<usize>,
    /// The index of each event that counts it or finds it overdue.
    pub countings: Vec<usize>,
    rows: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Deed {
    /// The index of its event.
    pub at: usize,
    /// Whether it holds the message's `$(UUID)` or `$(ID)`.
    pub named: bool,
    /// Whether another message had been published since.
    pub late: bool,
    pub act: Act,
}

#[derive(Clone, Debug)]
pub(crate) enum Act {
    /// The next version of the message's row with this number. `None` deletes it.
    Wrote {
        table: String,
        life: usize,
        row: Option<Row>,
    },
    /// A change to a row that was there before. `None` deletes it.
    Altered {
        table: String,
        old: Row,
        new: Option<Row>,
    },
    Sent(Sent),
}

impl Act {
    fn facets(&self) -> Vec<Facet> {
        match self {
            Self::Wrote { table, .. } => vec![Facet::Rows(table.clone())],
            Self::Altered { table, old, new } => facets(table, Some(old), new.as_ref()),
            Self::Sent(sent) => vec![Facet::Channel(sent.channel.clone())],
        }
    }
}

/// One kind of thing that a consumer does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Facet {
    Rows(String),
    Column(String, String),
    Channel(Channel),
}

/// How much a message has done.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extent {
    facets: BTreeSet<Facet>,
    /// The changes and sendings that name it.
    named: usize,
}

impl Extent {
    /// Whether it has done nothing at all.
    pub fn is_empty(&self) -> bool {
        self.facets.is_empty() && self.named == 0
    }

    /// Whether anything that it has done names it.
    pub fn is_named(&self) -> bool {
        self.named > 0
    }

    /// Whether it has done all that the other has.
    pub fn covers(&self, other: &Self) -> bool {
        self.named >= other.named && self.facets.is_superset(&other.facets)
    }
}

impl Traces {
    /// The traces after these events.
    pub fn of<'a>(events: impl IntoIterator<Item = &'a Event>) -> Self {
        let mut traces = Self::default();
        events.into_iter().for_each(|event| traces.handle(event));
        traces
    }

    /// Takes the next event into account.
    pub fn handle(&mut self, event: &Event) {
        match event {
            Event::Published { message } => self.publish(*message),
            Event::Located { message, position } => {
                self.entry(*message).positions.insert(*position);
            }
            Event::Overdue { message } => {
                let (at, trace) = (self.at, self.entry(*message));
                trace.overdue = Some(at);
                trace.countings.push(at);
            }
            Event::Counted { message, .. } => {
                let at = self.at;
                self.entry(*message).countings.push(at);
            }
            Event::Committed { changes } => self.commit(changes),
            Event::Sent(sent) => self.send(sent),
            Event::ScenarioStarted(_) | Event::RehearsalStarted { .. } => {
                (self.in_scenario, self.window) = (true, Vec::new());
            }
            Event::ScenarioEnded { .. } | Event::RehearsalEnded { .. } => self.in_scenario = false,
            Event::Staging if !self.in_scenario => {
                (self.staging, self.idle, self.window) = (true, false, Vec::new());
            }
            Event::Staged => self.staging = false,
            Event::Idle => (self.idle, self.window) = (true, Vec::new()),
            Event::Learned(_) => (self.idle, self.learned) = (false, Some(self.at)),
            Event::Surveyed => self.surveyed = Some(self.at),
            Event::Aborted(_) => self.surveyed = None,
            Event::Reset => self.window.clear(),
            _ => {}
        }
        self.at += 1;
    }

    /// The messages that the consumer is taken to be working on.
    pub fn window(&self) -> &[MessageId] {
        &self.window
    }

    /// The first fault-free message.
    pub fn first(&self) -> Option<MessageId> {
        self.learning.first().copied()
    }

    /// Whether the engine is setting the stage for a message.
    pub fn is_staging(&self) -> bool {
        self.staging
    }

    /// Whether a change is known to be the idle consumer's own, and so not worth recording.
    pub fn is_noise(&self, change: &Change) -> bool {
        let facets = facets(&change.table, change.old.as_ref(), change.new.as_ref());
        self.learned.is_some()
            && change.message.is_none()
            && facets.iter().all(|f| self.noise.contains(f))
    }

    /// The same for something sent.
    pub fn is_chatter(&self, sent: &Sent) -> bool {
        let facet = Facet::Channel(sent.channel.clone());
        self.learned.is_some() && sent.message.is_none() && self.noise.contains(&facet)
    }

    /// How much a message has done.
    pub fn extent(&self, message: MessageId) -> Extent {
        let deeds = self.deeds(message);
        let facets = deeds.iter().flat_map(|deed| deed.act.facets());
        Extent {
            facets: facets.collect(),
            named: deeds.iter().filter(|deed| deed.named).count(),
        }
    }

    /// Whether the first message sent something there that does not name it. Such sendings can be
    /// counted only over all messages.
    pub fn is_shared(&self, outlet: &Outlet) -> bool {
        let first = self.learning.first().into_iter();
        (first.flat_map(|first| self.sent(*first, outlet))).any(|sent| sent.message.is_none())
    }

    /// How often an outlet has been used for a message, or for all if it is shared. Repeats that
    /// the far side can recognize count once.
    pub fn executions(&self, message: MessageId, outlet: &Outlet) -> usize {
        let count = |message: &MessageId| distinct(self.sent(*message, outlet));
        match self.is_shared(outlet) {
            true => self.traces.keys().map(count).sum(),
            false => distinct((self.sent(message, outlet)).filter(|sent| sent.message.is_some())),
        }
    }

    pub(crate) fn trace(&self, message: MessageId) -> Option<&Trace> {
        self.traces.get(&message)
    }

    pub(crate) fn deeds(&self, message: MessageId) -> &[Deed] {
        self.trace(message).map_or(&[], |trace| &trace.deeds)
    }

    /// The fault-free messages, less the first, which may have had to create what the others find.
    pub(crate) fn exemplars(&self) -> &[MessageId] {
        self.learning.get(1..).unwrap_or_default()
    }

    /// The engine has waited for the effects that were known before the event with this index.
    pub(crate) fn awaited(&self) -> usize {
        self.surveyed.or(self.learned).unwrap_or(usize::MAX)
    }

    /// Whether the idle consumer does this.
    pub(crate) fn happens_idly(&self, facet: &Facet) -> bool {
        self.noise.contains(facet)
    }

    /// Whether it does just what this deed does. A row of its own may pass for a message's.
    pub(crate) fn is_idle_work(&self, deed: &Deed) -> bool {
        let is_idle_table = |table: &String| {
            (self.noise.iter()).any(
                |one| matches!(one, Facet::Rows(name) | Facet::Column(name, _) if name == table),
            )
        };
        match &deed.act {
            Act::Wrote { table, .. } => is_idle_table(table),
            act => act.facets().iter().all(|facet| self.happens_idly(facet)),
        }
    }

    pub(crate) fn sent<'a>(
        &'a self,
        message: MessageId,
        outlet: &'a Outlet,
    ) -> impl Iterator<Item = &'a Sent> {
        self.deeds(message)
            .iter()
            .filter_map(|deed| match &deed.act {
                Act::Sent(sent) if outlet.includes(&sent.channel) => Some(sent),
                _ => None,
            })
    }

    fn publish(&mut self, message: MessageId) {
        if self.window.contains(&message) {
            return;
        }
        if !self.in_scenario {
            self.window.clear();
        }
        self.idle = false;
        self.window.push(message);
        let is_learning = self.learned.is_none() && !self.staging;
        self.learning.extend(is_learning.then_some(message));
        if self.window.len() > 1 {
            self.crowd(self.window.clone());
        }
    }

    fn crowd(&mut self, messages: impl IntoIterator<Item = MessageId>) {
        for message in messages {
            self.entry(message).crowded = true;
        }
    }

    /// A row that names no message goes with the rest of its commit, or else with the time.
    fn commit(&mut self, changes: &[Change]) {
        let named: BTreeSet<_> = changes.iter().filter_map(|change| change.message).collect();
        let implied = named.last().or(self.window.first()).copied();
        if named.len() > 1 && self.window.len() > 1 {
            self.crowd(named.iter().copied());
        }
        for change in changes {
            if self.idle && named.is_empty() {
                let (old, new) = (change.old.as_ref(), change.new.as_ref());
                self.noise.extend(facets(&change.table, old, new));
            }
            let author = change.message.or(implied);
            match (&change.old, author) {
                (Some(old), _) => self.alter(change, old, author),
                (None, Some(author)) => {
                    let trace = self.entry(author);
                    trace.rows += 1;
                    let life = trace.rows;
                    self.write(change, author, life);
                }
                (None, None) => {}
            }
        }
    }

    fn alter(&mut self, change: &Change, old: &Row, author: Option<MessageId>) {
        let life = self.lives.get_mut(&old.digest).and_then(Vec::pop);
        // A row that another message has put its own name on is no longer the first one's.
        let keeps = |owner| change.message.is_none_or(|named| named == owner);
        if let Some((owner, life)) = life.filter(|(owner, _)| keeps(*owner)) {
            self.write(change, owner, life);
        }
        if let Some(author) = author.filter(|author| life.is_none_or(|life| life.0 != *author)) {
            let act = Act::Altered {
                table: change.table.clone(),
                old: old.clone(),
                new: change.new.clone(),
            };
            self.add(author, change.message.is_some(), act);
        }
    }

    fn write(&mut self, change: &Change, owner: MessageId, life: usize) {
        if let Some(new) = &change.new {
            let alike = self.lives.entry(new.digest.clone()).or_default();
            alike.push((owner, life));
        }
        let act = Act::Wrote {
            table: change.table.clone(),
            life,
            row: change.new.clone(),
        };
        self.add(owner, change.message.is_some(), act);
    }

    fn send(&mut self, sent: &Sent) {
        match sent.message.or(self.window.first().copied()) {
            Some(author) => self.add(author, sent.message.is_some(), Act::Sent(sent.clone())),
            None if self.idle => _ = self.noise.insert(Facet::Channel(sent.channel.clone())),
            None => {}
        }
    }

    fn add(&mut self, message: MessageId, named: bool, act: Act) {
        let (at, late) = (self.at, !self.window.contains(&message));
        let deed = Deed {
            at,
            named,
            late,
            act,
        };
        self.entry(message).deeds.push(deed);
    }

    fn entry(&mut self, message: MessageId) -> &mut Trace {
        self.traces.entry(message).or_default()
    }
}

/// How many of these the far side would take for different ones.
pub(crate) fn distinct<'a>(all: impl Iterator<Item = &'a Sent>) -> usize {
    let mut known = BTreeSet::new();
    let is_new = |sent: &&'a Sent| match &sent.identity {
        Some(identity) => known.insert((&sent.channel, identity)),
        None => true,
    };
    all.filter(is_new).count()
}

pub(super) fn facets(table: &str, old: Option<&Row>, new: Option<&Row>) -> Vec<Facet> {
    match old.zip(new) {
        Some((old, new)) => (old.changed_columns(new).into_iter())
            .map(|column| Facet::Column(table.into(), column.into()))
            .collect(),
        None => vec![Facet::Rows(table.into())],
    }
}
