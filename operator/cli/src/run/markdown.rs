//! Runs as a Markdown summary, for a pull request or a job's page.

use collider_api::{CollisionRun, Verdict, secrecy::without_log};

use crate::report::{findings, tally, verdict_of};
use crate::text::{mark, plain};

/// `error` is why the command could not finish, if it could not.
pub fn render(runs: &[CollisionRun], error: Option<&str>) -> String {
    let mut blocks = Vec::from_iter(runs.iter().flat_map(section));
    blocks.extend(
        error
            .into_iter()
            .flat_map(|error| ["### No verdict".into(), prose(error)]),
    );
    blocks.join("\n\n") + "\n"
}

fn section(run: &CollisionRun) -> Vec<String> {
    let (status, verdict) = (run.status.clone().unwrap_or_default(), verdict_of(run));
    let why = status
        .cause
        .map(|cause| cause.to_string())
        .or(status.reason.clone());
    let why = why
        .filter(|_| verdict != Verdict::Verified)
        .map(|why| format!("{}: ", prose(&why)));
    let mut blocks = vec![
        format!(
            "### {} {}{} is {verdict}",
            mark(verdict),
            why.unwrap_or_default(),
            prose(&run.spec.experiment)
        ),
        prose(&without_log(status.message.as_deref().unwrap_or_default())),
    ];
    for bug in findings::bugs(&status) {
        if !bug.is_headline {
            let cause = bug.example.cause.map(|cause| format!("{cause}: "));
            blocks.push(format!(
                "#### {}{}",
                cause.unwrap_or_default(),
                prose(&bug.title())
            ));
            blocks.extend(
                bug.example
                    .message
                    .iter()
                    .map(|text| prose(&without_log(text))),
            );
        }
        blocks.extend(bug.also().as_deref().map(prose));
    }
    blocks.push(prose(&format!("{}.", tally(&status))));
    let warnings = status
        .warnings
        .iter()
        .map(|one| format!("- {}", prose(&findings::warning(one))));
    blocks.extend(warnings.reduce(|all, line| all + "\n" + &line));
    blocks
}

/// Text that stays text. What stands between backticks stays code, in which nothing is markup.
fn prose(text: &str) -> String {
    let text = plain(text);
    let escaped = |piece: &str| {
        String::from_iter(piece.chars().map(|c| match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '$' | '!' => {
                format!("\\{c}")
            }
            // These would notify someone, or link to an issue.
            '@' | '#' => format!("\\{c}&#8203;"),
            _ => c.into(),
        }))
    };
    let pieces = Vec::from_iter(text.split('`'));
    if pieces.len() % 2 == 0 || text.contains("``") {
        return escaped(&text);
    }
    let each = pieces
        .iter()
        .enumerate()
        .map(|(place, piece)| match place % 2 {
            0 => escaped(piece),
            _ => format!("`{piece}`"),
        });
    each.collect()
}

#[test]
fn a_summary_leads_with_the_cause_and_its_texts_stay_text() {
    let mut run = CollisionRun::new("payments-1", Default::default());
    run.spec.experiment = "payments".into();
    let message = "<img> [a](b) @team in `SELECT * FROM a_b`";
    let status = serde_json::json!({"phase": "Finished", "verdict": "Violated", "cause": "AckedEarly", "message": message});
    run.status = serde_json::from_value(status).unwrap();
    let start = "### ✗ AckedEarly: payments is Violated\n\n\\<img\\> \\[a\\](b) \\@&#8203;team in `SELECT * FROM a_b`\n";
    assert_eq!(&render(&[run], None)[..start.len()], start);
    assert_eq!(prose("`a` `<b>"), r"\`a\` \`\<b\>");
}
