//! `lint`: everything that can be said of an experiment with no cluster.

mod experiment;
mod mistakes;
mod schema;
mod source;
pub mod yaml;

use std::fmt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use collider_api::{ExperimentSpec, Problem};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::output::{self, Format};
use crate::text::{count, plain};
use experiment::Checker;
pub use mistakes::TO_CHANGE;
pub use source::manifests_in;
use yaml::Node;

const CONSUMER: &str = "spec.consumer";
const NO_IMAGE: &str = "has no image or deployment: set one, or else run it with \
                        `-- COMMAND` or with `--image`";

/// The flags of `lint`.
#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input
    #[arg(value_name = "FILE", required_unless_present = "filename")]
    paths: Vec<PathBuf>,
    /// The same, as kubectl spells it
    #[arg(short, long, value_name = "FILE")]
    filename: Vec<PathBuf>,
    /// The output's format
    #[arg(short, long, default_value = "text")]
    output: Format,
}

/// A problem, and where it is.
#[derive(Serialize)]
pub struct Finding {
    file: String,
    line: u64,
    #[serde(flatten)]
    problem: Problem,
    #[serde(skip)]
    is_warning: bool,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.file.is_empty() {
            write!(f, "{}:{}: ", self.file, self.line)?;
        }
        if self.is_warning {
            f.write_str("warning: ")?;
        }
        match self.problem.field.as_str() {
            "" => f.write_str(&self.problem.message),
            _ => self.problem.fmt(f),
        }
    }
}

/// What some files hold.
#[derive(Default)]
pub struct Review {
    /// The experiments, sound or not.
    pub experiments: Vec<Value>,
    /// The other objects.
    pub others: Vec<Value>,
    /// What keeps an experiment from being run.
    pub findings: Vec<Finding>,
    /// What does not, but looks like a mistake.
    mistakes: Vec<Finding>,
}

/// What becomes of a consumer that has neither an image nor a Deployment.
#[derive(Clone, Copy)]
enum NoImage<'a> {
    /// It gets this one.
    Lend(&'a str),
    /// It is sound, since a run may bring what it lacks.
    Warn,
    Refuse,
}

/// Exits 1 if the files have a problem, and else 0, whatever the warnings.
pub fn execute(options: &Options) -> Result<ExitCode> {
    let paths = [&options.paths[..], &options.filename[..]].concat();
    let review = read(&paths, NoImage::Warn)?;
    let names: Vec<_> = review.experiments.iter().map(name_of).collect();
    let all = review.findings.iter().chain(&review.mistakes);
    let (warnings, problems): (Vec<_>, Vec<_>) = all.partition(|found| found.is_warning);
    match options.output {
        Format::Json => {
            let mut json = json!({
                "experiments": names,
                "skipped": review.other_names(),
                "problems": problems,
            });
            if !warnings.is_empty() {
                json["warnings"] = json!(warnings);
            }
            output::print_json(&json)?;
        }
        Format::Text => {
            let lines = problems.iter().chain(&warnings);
            let lines: String = lines
                .map(|found| plain(&found.to_string()) + "\n")
                .collect();
            let mut counts = vec![
                count(names.len(), "experiment"),
                count(problems.len(), "problem"),
            ];
            counts.extend((!warnings.is_empty()).then(|| count(warnings.len(), "warning")));
            output::print(&format!("{lines}{}\n", counts.join(", ")))?;
        }
    }
    Ok(ExitCode::from(u8::from(!problems.is_empty())))
}

/// Reads the files for a run, and warns of what looks like a mistake but does not stop one.
/// `image` stands in for that of a consumer that names none.
pub fn review(paths: &[PathBuf], image: Option<&str>) -> Result<Review> {
    let mut review = read(paths, image.map_or(NoImage::Refuse, NoImage::Lend))?;
    for mut mistake in review.mistakes.drain(..) {
        mistake.is_warning = true;
        output::remark(&mistake.to_string());
    }
    Ok(review)
}

/// Checks an experiment that is in no file. Its texts are a real message's, so none of them is taken for a mistake.
pub fn review_draft(object: &Value, image: Option<&str>) -> Result<Review> {
    let (mut review, no_image) = (
        Review::default(),
        image.map_or(NoImage::Refuse, NoImage::Lend),
    );
    for node in yaml::parse(&serde_json::to_vec(object)?).map_err(|(_, why)| anyhow!(why))? {
        review.add(&Checker::new()?, no_image, "", &node);
    }
    Ok(review)
}

/// Reads and checks every document under `paths`. Finding no experiment at all is a problem.
fn read(paths: &[PathBuf], no_image: NoImage<'_>) -> Result<Review> {
    let checker = Checker::new()?;
    let mut review = Review::default();
    for (file, bytes) in source::read(paths)? {
        match yaml::parse(&bytes) {
            Ok(documents) => {
                (documents.iter()).for_each(|node| review.add(&checker, no_image, &file, node));
            }
            Err((line, message)) => review.refuse(&file, line, Problem::new("", message)),
        }
    }
    if review.experiments.is_empty() && review.findings.is_empty() {
        let file = paths.first().map(|path| source::label(path));
        let problem = Problem::new("", "there is no CollisionExperiment here");
        review.refuse(&file.unwrap_or_default(), 1, problem);
    }
    Ok(review)
}

/// An object's `metadata.name`.
pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

/// Gives `image` to a consumer that lacks one, and says whether it did.
fn lend_image(experiment: &mut Value, image: &str) -> bool {
    let spec = experiment.get_mut("spec").and_then(Value::as_object_mut);
    let consumer =
        spec.and_then(|spec| spec.entry("consumer").or_insert(json!({})).as_object_mut());
    let lacking = consumer.filter(|it| !it.contains_key("image") && !it.contains_key("deployment"));
    (lacking.map(|consumer| consumer.insert("image".into(), image.into()))).is_some()
}

impl Review {
    /// The other objects, as `Kind/name`.
    pub fn other_names(&self) -> Vec<String> {
        let kind = |object: &Value| object["kind"].as_str().unwrap_or_default().to_owned();
        let names = self.others.iter();
        names
            .map(|other| format!("{}/{}", kind(other), name_of(other)))
            .collect()
    }

    fn add(&mut self, checker: &Checker, no_image: NoImage<'_>, file: &str, node: &Node) {
        let mut object = node.to_value();
        let kind = object["kind"].as_str().unwrap_or_default();
        let version = object["apiVersion"].as_str().unwrap_or_default();
        // A misspelt kind or group must not pass for somebody else's object, and nor must an
        // experiment that another object follows with no `---` between them.
        let is_experiment = |kind: &&str| kind.eq_ignore_ascii_case("CollisionExperiment");
        let is_ours = node.texts("kind").iter().any(is_experiment)
            || (version.starts_with("collider.") && kind != "CollisionRun");
        if let (true, Some(items)) = (kind.ends_with("List"), node.items("items")) {
            (items.iter()).for_each(|item| self.add(checker, no_image, file, item));
        } else if is_ours {
            let duplicates = node.duplicates("");
            if duplicates.is_empty() {
                self.check(checker, no_image, file, node, &mut object);
            }
            for (line, field) in duplicates {
                let message = match field.as_str() {
                    "apiVersion" | "kind" => "duplicate key: put a line of --- between two objects",
                    _ => "duplicate key: only the last would count, so keep one",
                };
                self.refuse(file, line, Problem::new(field, message));
            }
            self.experiments.push(object);
        } else if source::is_kustomization(file) {
            let message = "this file is skipped, and so are its changes to the others: to read \
                           what it builds, pipe in the output of `kubectl kustomize`";
            self.warn(file, node.line, Problem::new("", message));
        } else if kind.is_empty() {
            let message = "is required: this document is not a Kubernetes object";
            self.refuse(file, node.line, Problem::new("kind", message));
        } else {
            self.others.push(object);
        }
    }

    /// Notes all that is wrong with an experiment, which `object` is the value of.
    fn check(
        &mut self,
        checker: &Checker,
        no_image: NoImage<'_>,
        file: &str,
        node: &Node,
        object: &mut Value,
    ) {
        let image = match no_image {
            NoImage::Lend(image) => image,
            NoImage::Warn | NoImage::Refuse => "none",
        };
        let is_lent = lend_image(object, image);
        let mut problems = checker.check(object);
        let is_namesake = |other: &Value| {
            name_of(other) == name_of(object)
                && other["metadata"]["namespace"] == object["metadata"]["namespace"]
        };
        if problems.is_empty() && self.experiments.iter().any(is_namesake) {
            let message = "an earlier experiment has this name, and would be replaced";
            problems.push(Problem::new("metadata.name", message));
        }
        // A consumer that seems to lack an image may only have misspelt the key.
        if is_lent && !problems.iter().any(|it| it.field.starts_with(CONSUMER)) {
            let lack = Problem::new(CONSUMER, NO_IMAGE);
            match no_image {
                NoImage::Lend(_) => {}
                NoImage::Warn => self.warn(file, node.line_of(CONSUMER), lack),
                NoImage::Refuse => problems.push(lack),
            }
        }
        for problem in &mut problems {
            if problem.message.ends_with(schema::QUOTE_IT) {
                let quoted = node.quoted(&problem.field);
                (problem.message).extend(quoted.map(|text| format!(", as in {text}")));
            }
        }
        problems.sort_by_key(|problem| node.line_of(&problem.field));
        for problem in problems {
            self.refuse(file, node.line_of(&problem.field), problem);
        }
        self.add_mistakes(file, node, object);
    }

    fn add_mistakes(&mut self, file: &str, node: &Node, object: &Value) {
        let Ok(spec) = ExperimentSpec::deserialize(&object["spec"]) else {
            return;
        };
        let mut mistakes = mistakes::find(object, &spec);
        mistakes.sort_by_key(|mistake| node.line_of(&mistake.problem.field));
        self.mistakes
            .extend(mistakes.into_iter().map(|mistake| Finding {
                file: file.to_owned(),
                line: node.line_of(&mistake.problem.field),
                problem: mistake.problem,
                is_warning: !mistake.is_sure,
            }));
    }

    fn warn(&mut self, file: &str, line: u64, problem: Problem) {
        self.mistakes.push(Finding {
            file: file.to_owned(),
            line,
            problem,
            is_warning: true,
        });
    }

    fn refuse(&mut self, file: &str, line: u64, problem: Problem) {
        self.findings.push(Finding {
            file: file.to_owned(),
            line,
            problem,
            is_warning: false,
        });
    }
}
