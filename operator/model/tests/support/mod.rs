//! Runs real TLC on the specification, and reduces both checkers' results to one shape.

use collider_model::{Call, Config, Mode, PropertyKind, Report};
use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// TLC's exit code for a violated temporal property.
const LIVENESS_VIOLATED: i32 = 13;

/// Everything that the two checkers must agree on.
#[derive(Debug, PartialEq, Eq)]
pub struct Findings {
    pub states: u64,
    pub transitions: u64,
    pub depth: u64,
    pub verdicts: BTreeMap<&'static str, bool>,
}

impl From<&Report> for Findings {
    fn from(report: &Report) -> Self {
        Self {
            states: report.states,
            transitions: report.transitions,
            depth: report.depth,
            verdicts: report
                .properties
                .iter()
                .map(|p| (p.name, p.holds))
                .collect(),
        }
    }
}

/// A scratch copy of `tla/`.
pub struct Specification {
    folder: PathBuf,
}

impl Specification {
    pub fn new() -> Result<Self> {
        static COPIES: AtomicUsize = AtomicUsize::new(0);
        let number = COPIES.fetch_add(1, Ordering::Relaxed);
        let name = format!("tlc-{}-{number}", std::process::id());
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        // This folder is also TLC's home, where this file turns its usage reports off.
        fs::create_dir_all(folder.join(".tlaplus"))?;
        fs::write(folder.join(".tlaplus/esc.txt"), "NO_STATISTICS\n")?;
        // By way of the parent, because the benchmarks use this file from another crate.
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../model/tla");
        for module in [
            "Collider.tla",
            "Oscillators.tla",
            "Schedule.tla",
            "Survey.tla",
        ] {
            fs::copy(source.join(module), folder.join(module))?;
        }
        Ok(Self { folder })
    }

    /// Replaces text that occurs exactly once in `module`.
    pub fn changed(self, module: &str, from: &str, to: &str) -> Result<Self> {
        let path = self.folder.join(module);
        let text = fs::read_to_string(&path)?;
        if text.matches(from).count() != 1 {
            return Err(format!("{module} must hold `{from}` exactly once").into());
        }
        fs::write(path, text.replace(from, to))?;
        Ok(self)
    }

    pub fn check(&self, config: &Config, faults: usize) -> Result<Findings> {
        let of_kind = |wanted| properties(config).filter(move |&(_, kind)| kind == wanted);
        let temporal: Vec<_> = of_kind(PropertyKind::Liveness).map(|p| p.0).collect();
        let (all_live, output) = self.run(config, faults, &temporal)?;
        let mut verdicts = BTreeMap::new();
        for (name, kind) in properties(config) {
            let seen = output.contains(&format!("<<\"seen\", \"{name}\">>"));
            let holds = match kind {
                PropertyKind::Invariant => !seen,
                PropertyKind::Reachability => seen,
                // TLC does not say which temporal property failed.
                PropertyKind::Liveness => all_live || self.run(config, faults, &[name])?.0,
            };
            verdicts.insert(name, holds);
        }
        if number_before(&output, " states left on queue")? != 0 {
            return Err(format!("TLC stopped early:\n{output}").into());
        }
        Ok(Findings {
            states: number_before(&output, " distinct states found")?,
            transitions: number_before(&output, " states generated")? - 1,
            depth: depth(&output)?,
            verdicts,
        })
    }

    /// Whether the `temporal` properties hold, and what TLC printed.
    fn run(&self, config: &Config, faults: usize, temporal: &[&str]) -> Result<(bool, String)> {
        let Config {
            broker,
            mode,
            messages,
            workers,
            call,
        } = config;
        let call = call.map_or_else(String::new, |Call { order, keyed }| {
            let keyed = keyed.to_string().to_uppercase();
            format!("CallOrder = \"{order}\" Keyed = {keyed}")
        });
        let settings = format!(
            "CONSTANTS Broker = \"{broker}\" Mode = \"{mode}\"\n\
             MessageCount = {messages} WorkerCount = {workers} MaxFaults = {faults} {call}\n\
             SPECIFICATION Spec\nINVARIANTS TypeOK Survey\nPROPERTIES {}\n",
            temporal.join(" ")
        );
        self.run_module("Survey", &settings)
    }

    /// What TLC prints for this module and these settings, unless it fails.
    pub fn run_module(&self, module: &str, settings: &str) -> Result<(bool, String)> {
        fs::write(self.folder.join(format!("{module}.cfg")), settings)?;
        let result = Command::new("java")
            .current_dir(&self.folder)
            // Most runs take a second, which the optimizing compiler would only lengthen.
            .args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx512m"])
            .args(["-Duser.home=.", "-Djava.io.tmpdir=.", "-cp"])
            .arg(jar()?)
            .args(["tlc2.TLC", "-workers", "1", "-deadlock", "-cleanup"])
            // An earlier liveness check could end the search before the last state is counted.
            .args(["-lncheck", "final", module])
            .output()
            .map_err(|error| format!("TLC needs `java` on the PATH: {error}"))?;
        let output = String::from_utf8_lossy(&result.stdout).into_owned();
        match result.status.code() {
            Some(0) if output.contains("No error has been found") => Ok((true, output)),
            Some(LIVENESS_VIOLATED) => Ok((false, output)),
            _ => {
                let errors = String::from_utf8_lossy(&result.stderr);
                Err(format!("TLC failed on {settings}:\n{output}{errors}").into())
            }
        }
    }
}

impl Drop for Specification {
    fn drop(&mut self) {
        // What is left behind lies in cargo's own scratch folder.
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Listed apart from the Rust model's, so that dropping a property there is a disagreement.
fn properties(config: &Config) -> impl Iterator<Item = (&'static str, PropertyKind)> + use<> {
    let always = [
        ("NoDoubleExecution", PropertyKind::Invariant),
        ("NoLoss", PropertyKind::Invariant),
        ("EventuallySettled", PropertyKind::Liveness),
        ("CanRepeat", PropertyKind::Reachability),
        ("CanFinishAfterFault", PropertyKind::Reachability),
        ("CanNeedRedelivery", PropertyKind::Reachability),
    ];
    let synchrony = [
        ("EventuallySynchronized", PropertyKind::Liveness),
        ("CanFallOutOfStep", PropertyKind::Reachability),
        ("SynchronyClosesWindow", PropertyKind::Invariant),
    ];
    let call = [
        ("NoDoubleCall", PropertyKind::Invariant),
        ("NoLostCall", PropertyKind::Invariant),
        ("CanRepeatCall", PropertyKind::Reachability),
        ("CanOweCallAfterFault", PropertyKind::Reachability),
    ];
    let calls = config.call.is_some();
    let coupled = config.mode == Mode::PulseCoupled && config.workers > 1;
    always
        .into_iter()
        .chain(call.into_iter().filter(move |_| calls))
        .chain(synchrony.into_iter().filter(move |_| coupled))
}

fn jar() -> Result<PathBuf> {
    let path = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let cache = path("COLLIDER_CACHE").or_else(|| Some(path("HOME")?.join(".cache/collider")));
    let jar = path("COLLIDER_TLC_JAR")
        .unwrap_or_else(|| cache.unwrap_or_default().join("tools/tla2tools.jar"));
    jar.canonicalize().map_err(|error| {
        let fix = "run `make model`, which fetches it, or set COLLIDER_TLC_JAR to a tla2tools.jar";
        format!("no TLC at {} ({error}): {fix}", jar.display()).into()
    })
}

/// The number in front of the last `label`.
fn number_before(output: &str, label: &str) -> Result<u64> {
    let before = output.rsplit_once(label).map(|(before, _)| before);
    let digits = before.and_then(|text| text.split_whitespace().next_back());
    let digits = digits.ok_or_else(|| format!("no `{label}` in TLC's output:\n{output}"))?;
    Ok(digits.replace(',', "").parse()?)
}

/// From the last progress line, which TLC also prints when a temporal property fails.
fn depth(output: &str) -> Result<u64> {
    let after = output.rsplit_once("Progress(").map(|(_, after)| after);
    let digits = after.and_then(|text| text.split(')').next());
    Ok(digits
        .ok_or_else(|| format!("no depth in TLC's output:\n{output}"))?
        .parse()?)
}
