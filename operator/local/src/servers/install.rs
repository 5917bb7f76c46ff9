//! The command that installs the servers which a machine lacks, and where it puts them.

use std::path::PathBuf;

use collider_api::server::Source;

/// Below the user's home. Each folder in it has a `bin`, so that nothing need be put on `PATH`.
const FOLDER: &str = ".local/share/collider";

/// A server's program that has not been found.
pub struct Missing {
    pub program: &'static str,
    /// Its source on Linux, and its formula in Homebrew, unless it has to be set up by hand.
    pub package: Option<(Source, &'static str)>,
}

/// The folders of programs that have been installed by [`advice`].
pub fn folders() -> Vec<PathBuf> {
    let entries = std::env::home_dir().and_then(|home| home.join(FOLDER).read_dir().ok());
    let mut all = Vec::from_iter(
        entries
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path().join("bin")),
    );
    all.sort();
    all
}

/// What is missing, and the one command that installs all of it.
pub fn advice(missing: &[Missing]) -> Vec<String> {
    let (packaged, others): (Vec<_>, Vec<_>) =
        missing.iter().partition(|one| one.package.is_some());
    let mut lines = Vec::from_iter(others.iter().map(|Missing { program, .. }| {
        format!("{program} is not on PATH: make it a script that runs `java -jar {program}-server-all.jar`")
    }));
    let packages = packaged.iter().filter_map(|one| one.package);
    let command = match cfg!(target_os = "macos") {
        true => format!(
            "brew install {}",
            Vec::from_iter(packages.map(|(_, formula)| formula)).join(" ")
        ),
        false => Vec::from_iter(packages.map(|(source, name)| command(source, name))).join(" && "),
    };
    let names = Vec::from_iter(packaged.iter().map(|one| one.program));
    lines.extend(match &names[..] {
        [] => None,
        [only] => Some(format!(
            "{only} is not on PATH: install it with `{command}`"
        )),
        all => Some(format!(
            "{} are not on PATH: install them with `{command}`",
            all.join(" and ")
        )),
    });
    lines
}

fn command(source: Source, name: &str) -> String {
    let folder = format!("\"$HOME/{FOLDER}/{name}\"");
    match source {
        Source::Conda(package) => {
            format!("micromamba create --yes --channel conda-forge --prefix {folder} {package}")
        }
        // Go names a program after its folder.
        Source::Go(package) if package.contains("/server@") => {
            format!(
                "GOBIN={folder}/bin go install {package} && mv {folder}/bin/server {folder}/bin/{name}-server"
            )
        }
        Source::Go(package) => format!("GOBIN={folder}/bin go install {package}"),
        Source::Archive(url) => format!(
            "mkdir -p {folder} && curl -fL {url} | tar -xz --strip-components 1 -C {folder}"
        ),
    }
}
