//! A way to write histories down briefly.

use collider_api::{BrokerKind, FaultKind, Mode};
use collider_history::*;
use collider_judge::*;

pub const CHECK: &str = "SELECT ? FROM payments WHERE order_id = ?";
pub const INSERT: &str = "INSERT INTO payments VALUES (?)";

/// When each history begins, in seconds: noon on 2 January 2026.
pub const STARTED: i64 = 1_767_355_200;

/// A history of one effect, two replicas and RabbitMQ. The last published message is implied.
pub struct Script {
    pub history: History,
    pub message: MessageId,
}

impl Script {
    pub fn new(mode: Mode) -> Self {
        let effects = vec![EffectInfo {
            name: "payments".into(),
            ..EffectInfo::default()
        }];
        let setup = Setup {
            effects,
            started_us: STARTED * 1_000_000,
            ..Setup::new(BrokerKind::RabbitMq, mode, 2)
        };
        let mut script = Self {
            history: History::new(setup),
            message: 0,
        };
        for process in 0..2 {
            script.push(Event::ProcessStarted {
                process,
                replica: process,
            });
        }
        script
    }

    /// Has learned a consumer that checks, inserts and acks.
    pub fn learned(mode: Mode) -> Self {
        let mut script = Self::new(mode);
        for _ in 0..3 {
            script.publish().deliver(0).run(0, CHECK).run(0, INSERT);
            script.stored().ack(0).count(1.0);
        }
        script.push(Event::Idle).learn();
        script
    }

    /// Has gone on to the one scenario of its run, up to the publish.
    pub fn playing(mode: Mode, name: &str) -> Self {
        let mut script = Self::learned(mode);
        script.begin(name);
        script
    }

    pub fn begin(&mut self, name: &str) -> &mut Self {
        let (setup, learned) = (&self.history.setup, self.history.learned().unwrap());
        let mut all = Planner::of(Vec::new(), false)
            .next(setup, learned)
            .scenarios
            .into_iter();
        let scenario = all.find(|scenario| scenario.name == name);
        self.push(Event::Planned { scenarios: 1 });
        self.push(Event::ScenarioStarted(scenario.unwrap().into()))
            .publish()
    }

    pub fn learn(&mut self) -> Learned {
        let mut learned = learn(&self.history.entries).unwrap();
        learned.traceable = Oracle::of(&self.history).is_traceable(&self.history);
        self.push(Event::Learned(learned.clone().into()));
        learned
    }

    pub fn push(&mut self, event: Event) -> &mut Self {
        let at_us = 1000 * self.history.entries.len() as u64;
        self.history.entries.push(Entry { at_us, event });
        self
    }

    pub fn publish(&mut self) -> &mut Self {
        self.message += 1;
        self.push(Event::Published {
            message: self.message,
        })
    }

    pub fn deliver(&mut self, process: ProcessId) -> &mut Self {
        let (message, delivery) = (self.message, self.history.entries.len() as u32);
        self.push(Event::Delivered {
            message,
            delivery,
            process,
            redelivered: false,
            needs_ack: true,
        })
    }

    pub fn ask(&mut self, process: ProcessId, text: &str) -> &mut Self {
        let mut request = RequestContent {
            errors: Vec::new(),
            companion: None,
            text: text.into(),
            label: format!(
                "{}-payments",
                text.split(' ').next().unwrap().to_lowercase()
            ),
            role: Role::Atomic,
            concludes: None,
            step: None,
        };
        let mut steps = self
            .history
            .learned()
            .into_iter()
            .flat_map(|learned| &learned.steps);
        let step = steps.find(|step| step.signature == Signature::of(&request));
        request.step = step.map(|step| step.name.clone());
        self.push(Event::Requested(Request {
            request: self.history.entries.len() as u64,
            process,
            content: request.into(),
        }))
    }

    pub fn reply(&mut self, process: ProcessId) -> &mut Self {
        let request = self.last_request(Some(process));
        self.push(Event::Replied {
            request,
            process,
            error: None,
            rows: None,
        })
    }

    pub fn run(&mut self, process: ProcessId, text: &str) -> &mut Self {
        self.ask(process, text).reply(process)
    }

    pub fn stored(&mut self) -> &mut Self {
        self.push(Event::Stored {
            request: self.last_request(None),
        })
    }

    pub fn answer(&mut self, process: ProcessId, answer: Answer) -> &mut Self {
        let (message, delivery) = (self.message, self.last_delivery());
        self.push(Event::Answered {
            message,
            process,
            answer,
            indirect: false,
        });
        self.push(Event::Settled {
            message,
            delivery,
            process,
            answer,
        })
    }

    pub fn ack(&mut self, process: ProcessId) -> &mut Self {
        self.answer(process, Answer::Ack)
    }

    pub fn hold(&mut self, step: &str, side: Side) -> &mut Self {
        self.push(Event::Held {
            process: 0,
            step: step.into(),
            side,
        })
    }

    pub fn inject(&mut self, fault: FaultKind) -> &mut Self {
        self.push(Event::Injected { fault, process: 0 })
    }

    pub fn observe(&mut self, seen: Observation) -> &mut Self {
        self.push(Event::Observed(seen))
    }

    /// The latest request of `process` fails with this SQLSTATE.
    pub fn fail(&mut self, process: ProcessId, code: &str) -> &mut Self {
        self.push(Event::Replied {
            request: self.last_request(Some(process)),
            process,
            error: Some(code.into()),
            rows: None,
        })
    }

    /// The runner reaches its deadline, and says that the consumer is stuck.
    pub fn give_up(&mut self, unready: Option<ProcessId>) -> Judgement {
        self.observe(Observation::Deadline { unready }).count(1.0);
        judge(&self.end(Ending::Stuck("it stalled".into())).history)
    }

    pub fn give_back(&mut self) -> &mut Self {
        self.push(Event::Returned {
            message: self.message,
            delivery: self.last_delivery(),
        })
    }

    /// Replica 0 stores the message, and loses its ack to a disconnect.
    pub fn lose_the_ack(&mut self) -> &mut Self {
        let answered = Event::Answered {
            message: self.message,
            process: 0,
            answer: Answer::Ack,
            indirect: false,
        };
        self.deliver(0).run(0, CHECK).run(0, INSERT).push(answered);
        self.hold(ACK, Side::Before)
            .inject(FaultKind::Disconnect)
            .give_back()
    }

    pub fn republish(&mut self, route: &str, fate: Fate, whole: bool) -> &mut Self {
        let (message, route) = (self.message, route.into());
        self.push(Event::Republished {
            errors: Box::default(),
            message,
            process: 0,
            route,
            fate,
            whole,
        })
    }

    pub fn count(&mut self, delta: f64) -> &mut Self {
        let effects = (self.history.setup.effects.iter()).map(|one| (one.name.clone(), delta));
        self.push(Event::Counted {
            message: self.message,
            deltas: effects.collect(),
        })
    }

    pub fn end(&mut self, ending: Ending) -> &mut Self {
        self.push(Event::ScenarioEnded {
            ending: ending.into(),
        })
    }

    /// The runner counts, says that all went well, waits for what is missing, and ends the run.
    pub fn finish(&mut self, delta: f64) -> Judgement {
        let message = self.message;
        self.count(delta).end(Ending::Recovered);
        if Oracle::of(&self.history)
            .wait(&self.history, message)
            .is_for_loss()
        {
            self.push(Event::Overdue { message });
        }
        judge(&self.push(Event::Finished).history)
    }

    pub fn last_request(&self, of: Option<ProcessId>) -> RequestId {
        let found = self.history.events().rev().find_map(|event| match event {
            Event::Requested(asked) if of.is_none_or(|of| of == asked.process) => {
                Some(asked.request)
            }
            _ => None,
        });
        found.unwrap()
    }

    fn last_delivery(&self) -> DeliveryId {
        let found = self.history.events().rev().find_map(|event| match event {
            Event::Delivered { delivery, .. } => Some(*delivery),
            _ => None,
        });
        found.unwrap()
    }
}
