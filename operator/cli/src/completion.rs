//! `completion`, and the answers to kubectl's own completion of a plugin.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, Command};
use clap_complete::Shell;

use crate::output;

/// kubectl completes `kubectl collider …` by running a program of this name.
const KUBECTL_HELPER: &str = "kubectl_complete-collider";

/// The flags of `completion`.
#[derive(clap::Args)]
pub struct Options {
    /// The shell that will read the script
    shell: Shell,
}

/// Prints the script that completes this program, under the name of its file.
pub fn execute(options: &Options, mut command: Command) -> Result<ExitCode> {
    let mut script = Vec::new();
    let name = command.get_name().to_owned();
    clap_complete::generate(options.shell, &mut command, name, &mut script);
    // For bash, clap spells the dash in our name in two ways, so that no verb would ever match.
    let script = String::from_utf8(script)?.replace("kubectl__subcmd__", "kubectl__");
    output::print(&script)?;
    Ok(ExitCode::SUCCESS)
}

/// The words typed so far, if this program was started through a link with the helper's name.
pub fn asked_by_kubectl() -> Option<Vec<String>> {
    let mut words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    (Path::new(&words.next()?).file_stem()? == KUBECTL_HELPER).then(|| words.collect())
}

/// Prints what the last word could become. With no candidate, the shell offers files.
pub fn answer(mut command: Command, words: &[String]) -> Result<ExitCode> {
    command.build();
    let (partial, typed) = words
        .split_last()
        .map_or(("", words), |(last, typed)| (last, typed));
    let verb = typed.iter().find_map(|word| command.find_subcommand(word));
    let command = verb.unwrap_or(&command);
    let awaits_value = |flag: &&Arg| {
        flag.get_action().takes_values()
            && typed.last().is_some_and(|w| spellings(flag).contains(w))
    };
    let candidates: Vec<String> = if let Some(flag) = command.get_arguments().find(awaits_value) {
        let values = flag.get_possible_values();
        values.iter().map(|value| value.get_name().into()).collect()
    } else if partial.starts_with('-') {
        command.get_arguments().flat_map(spellings).collect()
    } else {
        let verbs = command.get_subcommands();
        verbs.map(|verb| verb.get_name().into()).collect()
    };
    let matching = candidates.iter().filter(|word| word.starts_with(partial));
    output::print(&matching.map(|word| format!("{word}\n")).collect::<String>())?;
    Ok(ExitCode::SUCCESS)
}

fn spellings(flag: &Arg) -> Vec<String> {
    let long = flag.get_long().map(|name| format!("--{name}"));
    let short = flag.get_short().map(|letter| format!("-{letter}"));
    long.into_iter().chain(short).collect()
}
