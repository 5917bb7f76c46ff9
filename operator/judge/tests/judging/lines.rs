//! A way to write histories with several messages, statements and scenarios as lines of text.
//!
//! Most lines are a process, a verb and its object, such as `0 runs SELECT 1 | rows=0`. After the bar come
//! the reply, and the tables in which a row is added (`+`) or updated (`~`) for the latest message,
//! or for the one that `for=` names.

use std::collections::BTreeSet;

use collider_api::{BrokerKind, FaultKind, Mode};
use collider_history::*;
use collider_judge::*;
use serde_json::{Value, json};

use crate::script::Script;

pub struct Lines {
    script: Script,
    /// Short names for statements.
    words: Vec<(&'static str, &'static str)>,
    /// The first message of the scenario.
    first: MessageId,
    injection: Option<Injection>,
    in_transaction: BTreeSet<ProcessId>,
}

impl Lines {
    /// Has learned from messages that take turns at the `usual` lines, and from `idle` ones with no message.
    pub fn taught(
        broker: BrokerKind,
        words: &[(&'static str, &'static str)],
        usual: &[&str],
        idle: &str,
    ) -> Self {
        let mut script = Script::new(Mode::Idempotent);
        let setup = &mut script.history.setup;
        (setup.broker, setup.effects, setup.redis) = (broker, Vec::new(), vec!["cache".into()]);
        let mut this = Self {
            script,
            words: words.to_vec(),
            first: 0,
            injection: None,
            in_transaction: BTreeSet::new(),
        };
        for lines in usual.iter().cycle().take(6) {
            this.first = this.script.publish().message;
            this.write(&format!("0 gets; {lines}"));
            let (message, last) = (this.first, this.last_delivery(this.first));
            this.write(&format!("{} acks", last.1));
            this.script.push(Event::Counted {
                message,
                deltas: Default::default(),
            });
        }
        this.script.push(Event::Idle);
        this.write(idle);
        let oracle = Oracle::of(&this.script.history);
        let (writes, traceable) = (
            oracle.writes(&this.script.history),
            oracle.is_traceable(&this.script.history),
        );
        for &request in &writes.stores {
            this.script.push(Event::Stored { request });
        }
        let learned = learn_all(&this.script.history.learning(), writes, traceable).unwrap();
        this.script.push(Event::Learned(learned.into()));
        this
    }

    /// Begins a scenario at a point such as `before ack`, and publishes its message.
    pub fn play(&mut self, fault: FaultKind, point: &str) -> &mut Self {
        self.play_on(Workload::Single, fault, point)
    }

    pub fn play_on(&mut self, workload: Workload, fault: FaultKind, point: &str) -> &mut Self {
        let (word, step) = point.split_once(' ').unwrap();
        let side = if word == "before" {
            Side::Before
        } else {
            Side::After
        };
        let injection = Injection::new(fault, Trigger::at(step, side));
        let name = format!("{fault}-{word}-{step}");
        self.script.push(Event::ScenarioStarted(Box::new(Scenario {
            schedule: Schedule::new(workload, injection.clone()),
            asked: None,
            place: self.script.history.entries.len(),
            at: point.into(),
            replay: name.clone(),
            name,
        })));
        (self.injection, self.first) = (Some(injection), self.script.publish().message);
        self
    }

    /// Ends the scenario with these lines, as one that has recovered and has had all its time.
    pub fn pass(&mut self, lines: &str) -> &mut Self {
        self.write(lines);
        for message in self.first..=self.script.message {
            self.script.push(Event::Counted {
                message,
                deltas: Default::default(),
            });
        }
        self.script
            .push(Event::Overdue {
                message: self.first,
            })
            .end(Ending::Recovered);
        self
    }

    pub fn judge(&mut self, lines: &str) -> Judgement {
        self.pass(lines).end()
    }

    pub fn stall(&mut self, lines: &str, unready: Option<ProcessId>) -> Judgement {
        self.write(lines);
        self.script.give_up(unready)
    }

    pub fn end(&mut self) -> Judgement {
        judge(&self.script.push(Event::Finished).history)
    }

    fn write(&mut self, lines: &str) {
        for line in lines
            .split([';', '\n'])
            .map(str::trim)
            .filter(|line| !line.is_empty())
        {
            let (line, reply) = line.split_once(" | ").unwrap_or((line, ""));
            let mut words = line.splitn(3, ' ');
            let [who, verb, object] = [(); 3].map(|()| words.next().unwrap_or_default());
            match who.parse() {
                Ok(process) => self.act(process, verb, object, reply),
                Err(_) => self.happen(who, verb),
            }
        }
    }

    fn happen(&mut self, what: &str, object: &str) {
        let message = self.script.message;
        match what {
            "publish" => self.script.publish(),
            "poison" => (self.script.observe(Observation::Unreadable {
                message: message + 1,
            }))
            .publish(),
            "fans" => (self.script).observe(Observation::FannedOut {
                message,
                subscriptions: 2,
            }),
            "back" => self.script.give_back(),
            "healed" => self.script.push(Event::Healed),
            "fault" => {
                let (injection, process) =
                    (self.injection.as_ref().unwrap(), object.parse().unwrap());
                let (fault, (step, side)) = (injection.fault, injection.point().unwrap());
                self.script.push(Event::Held {
                    process,
                    step: step.into(),
                    side,
                });
                self.script.push(Event::Injected { fault, process })
            }
            other => panic!("{other} is no event"),
        };
    }

    fn act(&mut self, process: ProcessId, verb: &str, object: &str, reply: &str) {
        let message =
            (object.parse()).map_or(self.script.message, |number: MessageId| self.first + number);
        let next = self.script.history.entries.len();
        match verb {
            "gets" | "takes" => drop(self.script.push(Event::Delivered {
                message,
                delivery: next as DeliveryId,
                process,
                redelivered: false,
                needs_ack: verb == "gets",
            })),
            "acks" => self.answer(process, message, Answer::Ack, false),
            "covers" => self.answer(process, message, Answer::Ack, true),
            "nacks" => self.answer(process, message, Answer::Refuse(Fate::Read), false),
            "dies" => drop(self.script.push(Event::ProcessEnded {
                process,
                exited: false,
            })),
            "hangs" => drop(self.script.observe(Observation::Hung { process })),
            "commits" => drop(
                self.script
                    .observe(Observation::TransactionCommitted { process }),
            ),
            "asks" => self.ask(process, object),
            "hears" => self.hear(process, reply),
            "runs" => {
                self.ask(process, object);
                self.hear(process, reply);
            }
            "calls" => {
                let (to, method, path) = ("psp".into(), "POST".into(), "/charges".into());
                self.ask(process, "psp POST");
                self.send(
                    process,
                    Collection::Call { to, method, path },
                    json!({"body": {"order": "$(UUID)"}}),
                );
                self.hear(process, reply);
            }
            "mails" => self.send(
                process,
                Collection::Mail { to: "smtp".into() },
                json!({"subject": "$(UUID)"}),
            ),
            "forwards" => self.publish(process, "shipping", Fate::Read),
            "sends" | "stamps" => {
                let stamp = if verb == "stamps" { next * 7919 } else { 0 };
                self.publish(process, "paid", Fate::Parked);
                let body = json!({"body": {"order": "$(UUID)", "stamp": format!("s{stamp}x")}});
                self.send(
                    process,
                    Collection::Publish {
                        route: "paid".into(),
                    },
                    body,
                );
            }
            other => panic!("{other} is no verb"),
        }
    }

    fn answer(&mut self, process: ProcessId, message: MessageId, answer: Answer, indirect: bool) {
        let own = self
            .script
            .history
            .events()
            .rev()
            .find_map(|event| match *event {
                Event::Delivered {
                    message: one,
                    delivery,
                    process: holder,
                    ..
                } if (one, holder) == (message, process) => Some(delivery),
                _ => None,
            });
        let delivery = own.unwrap_or(self.last_delivery(message).0);
        self.script.push(Event::Answered {
            message,
            process,
            answer,
            indirect,
        });
        self.script.push(Event::Settled {
            message,
            delivery,
            process,
            answer,
        });
    }

    fn last_delivery(&self, wanted: MessageId) -> (DeliveryId, ProcessId) {
        let found = self
            .script
            .history
            .events()
            .rev()
            .find_map(|event| match *event {
                Event::Delivered {
                    message,
                    delivery,
                    process,
                    ..
                } if message == wanted => Some((delivery, process)),
                _ => None,
            });
        found.unwrap()
    }

    fn ask(&mut self, process: ProcessId, word: &str) {
        let text = self
            .words
            .iter()
            .find(|one| one.0 == word)
            .map_or(word, |one| one.1);
        let words = Vec::from_iter(text.split(' '));
        let role = match text {
            "BEGIN" if self.in_transaction.insert(process) => Role::Begin,
            "COMMIT" if self.in_transaction.remove(&process) => Role::Commit,
            "ROLLBACK" if self.in_transaction.remove(&process) => Role::Rollback,
            _ if self.in_transaction.contains(&process) => Role::Inside,
            _ => Role::Atomic,
        };
        let companion = ["psp", "cache"]
            .contains(&words[0])
            .then(|| words[0].to_owned());
        let named = match words[0] {
            "INSERT" => words.get(2),
            _ => words.get(1),
        };
        let label = named.map_or(words[0].to_owned(), |name| format!("{}-{name}", words[0]));
        let last = self
            .script
            .history
            .events()
            .rev()
            .find_map(|event| match event {
                Event::Requested(one) if one.process == process && role == Role::Commit => {
                    Some(one.text.clone())
                }
                _ => None,
            });
        self.script.push(Event::Requested(Request {
            request: self.script.history.entries.len() as RequestId,
            process,
            content: RequestContent {
                companion,
                text: text.into(),
                label: label.to_lowercase(),
                role,
                concludes: last,
                step: None,
                errors: Vec::new(),
            }
            .into(),
        }));
    }

    fn hear(&mut self, process: ProcessId, reply: &str) {
        let value = |name| reply.split(' ').find_map(|word| word.strip_prefix(name));
        let own = value("for=").map(|number| self.first + number.parse::<MessageId>().unwrap());
        let message = own.unwrap_or(self.script.message);
        let record = |table: &str, sent: bool| {
            let row = json!({"order": "$(UUID)", "sent": sent.to_string()});
            Some(Record::new(format!("{table}{message}{sent}"), &row))
        };
        let changes = reply.split(' ').filter_map(|word| {
            let table = word.strip_prefix(['+', '~'])?;
            let is_update = word.starts_with('~');
            Some(Change {
                messages: vec![message],
                old: record(table, false).filter(|_| is_update),
                new: record(table, is_update),
                ..Change::new(Collection::Table { name: table.into() })
            })
        });
        let changes = Vec::from_iter(changes);
        if !changes.is_empty() {
            self.script.push(Event::Committed { changes });
        }
        self.script.push(Event::Replied {
            request: self.script.last_request(Some(process)),
            process,
            error: value("error=").map(Into::into),
            rows: Some(value("rows=").map_or(1, |rows| rows.parse().unwrap())),
        });
    }

    fn publish(&mut self, process: ProcessId, route: &str, fate: Fate) {
        let (message, route) = (self.script.message, route.into());
        self.script.push(Event::Republished {
            message,
            process,
            route,
            fate,
            whole: false,
            errors: Box::default(),
        });
    }

    fn send(&mut self, process: ProcessId, collection: Collection, content: Value) {
        let message = self.script.message;
        let change = Change {
            messages: vec![message],
            new: Some(Record::new(format!("{message}{content}"), &content)),
            ..Change::new(collection)
        };
        self.script.push(Event::Sent(Box::new(Sent {
            process,
            request: None,
            looped: false,
            change,
        })));
    }
}
