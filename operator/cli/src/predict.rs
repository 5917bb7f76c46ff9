//! `predict`: the model checker's result for one configuration.

use std::process::ExitCode;

use anyhow::Result;
use collider_model::{
    Broker, Call, CallOrder, Config, Fault, FaultBudget, Mode, PropertyKind, Report, check_under,
};
use serde::Serialize;

use crate::output::{self, Format, one_of};
use crate::text::{Palette, Tone, count, numbered, paragraph};

/// What it means when a property of the call fails.
const NOTES: [(&str, &str); 2] = [
    (
        "NoDoubleCall",
        "No transaction covers the call, so after a fault a worker cannot know whether it went \
         through, and must repeat it or risk losing it. Only the far side can tell a repeat, by \
         an idempotency key that comes from the message: add --key.",
    ),
    (
        "NoLostCall",
        "A key cannot make up for a call that is never made. Call before the commit and the ack \
         (--call BeforeCommit), or commit the call to an outbox.",
    ),
];

/// The flags of `predict`.
#[derive(clap::Args)]
pub struct Options {
    /// Whose delivery rules apply
    #[arg(long, default_value = "RabbitMQ", ignore_case = true, value_parser = one_of(&Broker::ALL))]
    broker: Broker,
    /// What the consumer does with a delivery
    #[arg(long, default_value = "Idempotent", ignore_case = true, value_parser = one_of(&Mode::ALL))]
    mode: Mode,
    /// How many messages there are, from 1 to 3
    #[arg(long, default_value_t = 1, value_name = "N")]
    messages: u8,
    /// How many workers there are, from 1 to 3
    #[arg(long, default_value_t = 2, value_name = "N")]
    workers: u8,
    /// How many faults may strike, from 1 to 3
    #[arg(long, default_value_t = 1, value_name = "N")]
    faults: usize,
    /// Add an outside effect, such as a charge or a mail, which no transaction covers
    #[arg(long, value_name = "WHEN", num_args = 0..=1, default_missing_value = "BeforeCommit")]
    #[arg(ignore_case = true, value_parser = one_of(&CallOrder::ALL))]
    call: Option<CallOrder>,
    /// Give that call an idempotency key
    #[arg(long, requires = "call")]
    key: bool,
    /// The output's format
    #[arg(short, long, default_value = "text")]
    output: Format,
}

#[derive(Serialize)]
struct Prediction {
    #[serde(flatten)]
    config: Config,
    faults: usize,
    #[serde(flatten)]
    report: Report,
}

/// Checks the model. A counterexample is an answer, so the exit code is 0 either way.
pub fn execute(options: &Options) -> Result<ExitCode> {
    let config = Config {
        broker: options.broker,
        mode: options.mode,
        messages: options.messages,
        workers: options.workers,
        call: options.call.map(|order| Call {
            order,
            keyed: options.key,
        }),
    };
    let budget = FaultBudget {
        count: options.faults,
        kinds: Fault::ALL.to_vec(),
    };
    let prediction = Prediction {
        config,
        faults: options.faults,
        report: check_under(&config, &budget)?,
    };
    match options.output {
        Format::Json => output::print_json(&prediction)?,
        Format::Text => output::print(&render(&prediction, output::palette(&std::io::stdout())))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn render(prediction: &Prediction, palette: Palette) -> String {
    let Prediction { config, report, .. } = prediction;
    let mut text = format!(
        "{} on {}: {}, {}, at most {}\n{}{}, depth {}\n\n",
        config.mode,
        config.broker,
        count(config.messages, "message"),
        count(config.workers, "worker"),
        count(prediction.faults, "fault"),
        config.call.map(describe).unwrap_or_default(),
        count(report.states, "state"),
        report.depth,
    );
    for property in &report.properties {
        let (tone, word) = match (property.kind, property.holds) {
            (PropertyKind::Reachability, true) => (Tone::Faint, "reached"),
            (PropertyKind::Reachability, false) => (Tone::Doubtful, "unreached"),
            (_, true) => (Tone::Good, "holds"),
            (_, false) => (Tone::Bad, "fails"),
        };
        let line = paragraph(&format!("  {word:<10}"), property.description);
        text += &(palette.paint(tone, line.trim_end()) + "\n");
    }
    let (tone, conclusion) = match report.holds {
        true => (Tone::Good, "Exactly once holds under every fault."),
        false => (Tone::Bad, "Exactly once does not hold."),
    };
    text += &format!("\n{}\n", palette.paint(tone, conclusion));
    if !report.counterexample.is_empty() {
        text += "\nThe shortest counterexample:\n";
        text += &numbered(&report.counterexample);
    }
    for (name, note) in NOTES {
        let failed = (report.properties.iter()).find(|p| p.name == name && !p.holds);
        let Some(property) = failed else { continue };
        if property.counterexample != report.counterexample {
            text += &format!("\nAnother:\n{}", numbered(&property.counterexample));
        }
        text += &format!("\n{}", paragraph("", note));
    }
    text
}

fn describe(call: Call) -> String {
    let side = match call.order {
        CallOrder::BeforeCommit => "before",
        CallOrder::AfterCommit => "after",
    };
    let key = if call.keyed { "a key" } else { "no key" };
    format!("An outside call {side} the commit, with {key}\n")
}
