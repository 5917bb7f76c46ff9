//! `run`: gets a run, here or on a cluster, follows it, and exits with its verdict.

mod files;
mod follow;
mod image;
mod interrupt;
mod junit;
mod keep;
mod local;
mod markdown;
mod progress;
mod remote;
mod request;
mod schema;
mod screen;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use collider_api::{CollisionRun, GoDuration, Verdict};
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::cluster::Target;
use crate::draft::{self, Draft};
use crate::lint::{self, Review};
use crate::output::{self, Format};
use crate::report::{Report, verdict_of};
use crate::text::{count, plain};
use files::Files;
pub use interrupt::Interrupted;
use interrupt::Interrupts;
use keep::Kept;
pub use schema::Schema;
use screen::Screen;

/// The flags of `run`.
#[derive(clap::Args)]
pub struct Options {
    /// An experiment that is in the cluster
    #[arg(required_unless_present_any = ["filename", "from"], conflicts_with_all = ["filename", "local", "draft", "command"])]
    name: Option<String>,
    /// The experiments in a file, a folder, or - for standard input; on a cluster they are created or replaced
    #[arg(short, long, value_name = "FILE", conflicts_with = "draft")]
    filename: Vec<PathBuf>,
    #[command(flatten)]
    draft: draft::Options,
    /// Run on this machine, with no cluster
    #[arg(long)]
    local: bool,
    /// In a local run: let the consumer reach whatever you can, where the machine cannot keep its traffic inside the run
    #[arg(long)]
    unsealed: bool,
    /// The output of pg_dump, or a folder of migrations, in place of database.initSqlFrom or of what --from finds
    #[arg(long, value_name = "PATH", conflicts_with = "name")]
    schema: Option<PathBuf>,
    /// Test this image in place of the experiment's; on a cluster, in a run that changes no experiment and is deleted when the command ends
    #[arg(long, value_parser = image::parse, conflicts_with = "command")]
    image: Option<String>,
    #[command(flatten)]
    files: Files,
    /// Stop waiting after this long, such as 10m; a run on a cluster goes on
    #[arg(long, value_name = "DURATION")]
    timeout: Option<GoDuration>,
    #[command(flatten)]
    wishes: Wishes,
    /// The output's format; with json, progress goes to standard error
    #[arg(short, long, default_value = "text")]
    output: Format,
    /// The consumer as a command, in place of its image; the run is then local
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

/// What is asked of these runs alone, and changes no experiment.
#[derive(clap::Args)]
struct Wishes {
    /// Play the likeliest scenarios first, and end a run at its first violation
    #[arg(long)]
    fail_fast: bool,
    /// Leave the sandbox up if the run does not pass, for 30m or as in --keep=2h, and say how to look into it
    #[arg(long, value_name = "DURATION", value_parser = keep::parse)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "30m")]
    keep: Option<GoDuration>,
}

/// Runs the experiments, and exits with the worst verdict. `program` is how the user calls this one.
pub async fn execute(mut options: Options, target: &Target, program: &str) -> Result<ExitCode> {
    options.local |= !options.command.is_empty();
    ensure!(
        options.local || !options.unsealed,
        "--unsealed is for a local run: add --local"
    );
    let inputs = [
        &options.filename,
        &options.draft.from,
        &options.draft.message,
        options.schema.as_slice(),
    ]
    .concat();
    options.files.check(&inputs)?;
    options.files.begin()?;
    let mut screen = Screen::new(options.output, advice(&options, program));
    let mut reports = Vec::new();
    let ended = run_all(&options, target, &mut screen, &mut reports).await;
    let error = ended.as_ref().err().map(|error| format!("{error:#}"));
    let cut_short = error.as_ref().and_then(|cause| screen.end_violated(cause));
    reports.extend(cut_short.map(|run| Report::new(run, None)));
    screen.end_run();
    options.files.finish(&reports, error.as_deref())?;
    // A violation stands, whatever has ended the command since.
    let is_violated = |report: &Report| verdict_of(report.run()) == Verdict::Violated;
    let kept = match ended {
        Err(error) if reports.iter().any(is_violated) => {
            output::remark(&format!("note: {error:#}"));
            None
        }
        ended => ended?,
    };

    let runs: Vec<_> = reports.iter().map(Report::run).collect();
    if options.output == Format::Json {
        match runs.as_slice() {
            [run] => output::print_json(run)?,
            _ => output::print_json(&json!({"apiVersion": "v1", "kind": "List", "items": runs}))?,
        }
    }
    match kept {
        Some(kept) => kept.wait().await,
        None if options.wishes.keep.is_some() && !options.local => {
            runs.iter().copied().for_each(keep::tell)
        }
        None => {}
    }
    let worst = runs.into_iter().map(verdict_of).max();
    Ok(ExitCode::from(match worst.context("nothing was run")? {
        Verdict::Verified => 0,
        Verdict::Violated => 1,
        Verdict::Inconclusive => 2,
    }))
}

/// Returns the sandbox of a local run, if that is to be kept.
async fn run_all(
    options: &Options,
    target: &Target,
    screen: &mut Screen,
    reports: &mut Vec<Report>,
) -> Result<Option<Kept>> {
    let schema = options.schema.as_deref().map(Schema::read).transpose()?;
    if let Some(note) = schema.as_ref().and_then(Schema::note) {
        output::remark(&format!("note: {note}"));
    }
    let input = Input::new(options, schema)?;
    if options.local {
        return local::run_all(&read(options, &input)?, options, &input, screen, reports).await;
    }
    run_on_cluster(options, &input, target, screen, reports).await?;
    Ok(None)
}

/// What a run gets besides the files of `--filename`.
#[derive(Default)]
struct Input {
    /// The experiment that `--from` has made.
    draft: Option<Value>,
    schema: Option<Schema>,
    /// What no report may show.
    secrets: Vec<String>,
}

impl Input {
    fn new(options: &Options, schema: Option<Schema>) -> Result<Self> {
        if options.draft.from.is_empty() {
            return Ok(Self {
                schema,
                ..Self::default()
            });
        }
        let draft = Draft::new(&options.draft, &options.command, schema)?;
        draft
            .notes
            .iter()
            .for_each(|note| output::remark(&format!("note: {note}")));
        Ok(Self {
            draft: Some(draft.object()?),
            schema: draft.schema,
            secrets: draft.secrets,
        })
    }
}

async fn run_on_cluster(
    options: &Options,
    input: &Input,
    target: &Target,
    screen: &mut Screen,
    reports: &mut Vec<Report>,
) -> Result<()> {
    let (timeout, wishes) = (options.timeout.as_ref(), &options.wishes);
    let read_for_cluster = || {
        let mut review = read(options, input)?;
        if let Some(schema) = &input.schema {
            (review.experiments.iter_mut()).try_for_each(|one| schema.embed(one))?;
        }
        anyhow::Ok(review)
    };
    if let Some(image) = &options.image {
        let source = match &options.name {
            Some(name) => remote::Source::Name(name),
            None => remote::Source::Files(read_for_cluster()?),
        };
        let runs = remote::OneOff {
            image,
            timeout,
            wishes,
            with_history: options.files.has_report(),
        };
        return runs.run_all(source, target, screen, reports).await;
    }
    let work = async {
        let requests = match &options.name {
            Some(name) => vec![request::by_name(target.connect().await?, name, wishes).await?],
            None => remote::request_all(&read_for_cluster()?, target, wishes).await?,
        };
        remote::follow_all(&requests, options.files.has_report(), screen, reports).await
    };
    let interrupts = Interrupts::listen(timeout.cloned())?;
    let ended = interrupts.during(work).await;
    match interrupts.check() {
        Ok(()) => ended,
        Err(_) => ended.context("the run goes on in the cluster"),
    }
}

/// The experiments, if they are sound.
fn read(options: &Options, input: &Input) -> Result<Review> {
    // A consumer that is run as a command need not have an image yet.
    let image = (!options.command.is_empty()).then_some("none");
    let image = options.image.as_deref().or(image);
    let mut review = match &input.draft {
        Some(object) => lint::review_draft(object, image)?,
        None => lint::review(&options.filename, image)?,
    };
    if let (true, Some(image)) = (options.local, &options.image) {
        image::replace_locally(&mut review, image);
    }
    for finding in &review.findings {
        output::remark(&finding.to_string());
    }
    let (problems, experiments) = (review.findings.len(), review.experiments.len());
    ensure!(
        problems == 0,
        "{}; nothing was run",
        count(problems, "problem")
    );
    ensure!(
        experiments == 1 || !options.files.has_report(),
        "--save and --html hold one run, and there are {experiments} experiments: run them one at a time"
    );
    ensure!(
        experiments == 1 || !options.local || options.wishes.keep.is_none(),
        "--keep holds one local sandbox, and there are {experiments} experiments: run them one at a time"
    );
    Ok(review)
}

/// How to learn more of a run.
fn advice(options: &Options, program: &str) -> impl Fn(&CollisionRun) -> String + use<> {
    let local = (options.local || options.image.is_some()).then(|| {
        match (&options.files.save, &options.files.html) {
            (Some(path), _) => format!("{program} report -f {}", path.display()),
            (None, Some(path)) => format!("open {}", path.display()),
            (None, None) => {
                "run it with --html FILE, or with --save FILE for `report -f`".to_owned()
            }
        }
    });
    let program = program.to_owned();
    move |run| {
        plain(&local.clone().unwrap_or_else(|| {
            let namespace = run.namespace().unwrap_or_default();
            format!("{program} report -n {namespace} run/{}", run.name_any())
        }))
    }
}
