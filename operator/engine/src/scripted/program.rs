//! Consumers that are made up from a seed. Most withstand any one fault, and differ in how they recover.

use super::consumer::Connection;

/// What a statement does. The mark `done` goes with the payment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Read,
    /// Inserts the payment and sets the mark, unless that is set.
    Once,
    Insert,
    /// Stops if this mark is set.
    Check(&'static str),
    Set(&'static str),
    /// Stops if it was set already.
    Claim(&'static str),
    Clear(&'static str),
}

/// What it does when a statement fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Response {
    Requeue,
    Ack,
    Repeat,
    Undo(&'static str),
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub verb: Verb,
    /// For a first delivery, and for any other.
    pub on_error: [Response; 2],
}

/// It takes a lock, and then goes the `usual` way unless an earlier attempt has begun.
#[derive(Clone, Debug)]
pub struct Program {
    pub usual: Vec<Statement>,
    pub recovery: Vec<Statement>,
}

/// Knuth's linear congruential generator. A seed must give the same program on every machine.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = (self.0.wrapping_mul(6_364_136_223_846_793_005))
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())].clone()
    }

    /// One time in `odds` it is one of the `rare`.
    fn mostly<T: Clone>(&mut self, usual: T, odds: usize, rare: &[T]) -> T {
        if self.below(odds) == 0 {
            self.pick(rare)
        } else {
            usual
        }
    }
}

impl Program {
    /// With these statements, and a requeue on any error.
    pub fn new(usual: &[Verb], recovery: &[Verb]) -> Self {
        let plain = |verb: &Verb| Statement {
            verb: *verb,
            on_error: [Response::Requeue; 2],
        };
        Self {
            usual: usual.iter().map(plain).collect(),
            recovery: recovery.iter().map(plain).collect(),
        }
    }

    pub fn random(seed: u64) -> Self {
        use Response::*;
        use Verb::*;
        let mut dice = Dice(seed);
        let unsafe_ways = [
            vec![Check("done"), Insert, Set("done")],
            vec![Claim("done"), Insert],
            vec![Claim("retried"), Once],
            vec![Check("retried"), Once, Set("retried")],
            vec![Check("done"), Clear("begun"), Once],
        ];
        let mut ways = [
            dice.mostly(vec![Once], 20, &unsafe_ways),
            dice.mostly(vec![Once], 3, &unsafe_ways),
        ];
        for way in &mut ways {
            for _ in 0..dice.below(2) {
                let extra = dice.mostly(
                    Read,
                    2,
                    &[
                        Set("retried"),
                        Clear("retried"),
                        Clear("begun"),
                        Check("done"),
                        Check("retried"),
                    ],
                );
                way.insert(dice.below(way.len() + 1), extra);
            }
        }
        let mut program = Self::new(&ways[0], &ways[1]);
        let rare = [Ack, Repeat, Undo("done"), Undo("begun"), Undo("retried")];
        for statement in program.usual.iter_mut().chain(&mut program.recovery) {
            statement.on_error = [
                dice.mostly(Requeue, 12, &rare),
                dice.mostly(Requeue, 5, &rare),
            ];
        }
        program
    }

    /// `None` asks for the message again.
    pub async fn run(
        &self,
        body: &str,
        is_redelivered: bool,
        dial: impl Fn() -> Option<Connection>,
    ) -> Option<()> {
        let locked = async || {
            let mut database = dial()?;
            database
                .ask(&format!("EXCLUDE {body}"))
                .await
                .map(|_| database)
        };
        let mut database = locked().await?;
        let is_first = !database.ask(&format!("SET-begun {body}")).await?;
        for Statement { verb, on_error } in if is_first {
            &self.usual
        } else {
            &self.recovery
        } {
            let line = match verb {
                Verb::Check(mark) => format!("HAS-{mark} {body}"),
                Verb::Set(mark) | Verb::Claim(mark) => format!("SET-{mark} {body}"),
                Verb::Clear(mark) => format!("CLEAR-{mark} {body}"),
                _ => format!("{verb:?}").to_uppercase() + " " + body,
            };
            let was_set = match (
                database.ask(&line).await,
                on_error[usize::from(is_redelivered)],
            ) {
                (Some(was_set), _) => was_set,
                (None, Response::Requeue) => return None,
                (None, Response::Ack) => break,
                (None, Response::Repeat) => {
                    drop(database);
                    database = locked().await?;
                    database.ask(&line).await?
                }
                (None, Response::Undo(mark)) => {
                    drop(database);
                    locked().await?.ask(&format!("CLEAR-{mark} {body}")).await;
                    return None;
                }
            };
            if was_set && matches!(verb, Verb::Check(_) | Verb::Claim(_)) {
                break;
            }
        }
        Some(())
    }
}
