//! MySQL or MariaDB, as programs of this machine.

use anyhow::Result;
use collider_sandbox::servers::mysql;

use super::search::Found;
use super::site::Site;
use crate::plan::Plan;
use crate::process::Program;

/// The one that makes the data folder, and the server.
pub fn programs(plan: &Plan, found: &Found, site: &Site) -> Result<Vec<Program>> {
    let login = mysql::administrator(&plan.assignment.logins);
    let password = login.password.replace('\\', "\\\\").replace('\'', "''");
    let init = format!(
        "create user root@'%' identified by '{password}';\ngrant all on *.* to root@'%' with grant option;\n"
    );
    let path =
        |option: &str, name: &str| format!("--{option}={}", site.folder.join(name).display());
    let mut common = vec!["--no-defaults".to_owned(), path("datadir", "data")];
    if rustix::process::geteuid().is_root() {
        common.push("--user=root".into());
    }
    let words = |own: &[&str]| {
        let own = own.iter().map(ToString::to_string);
        common.iter().cloned().chain(own).collect::<Vec<_>>()
    };

    // It looks for its plugins beside the name by which it was started.
    let server = found.server.canonicalize()?;
    let setup = match found.setup.as_os_str().is_empty() {
        true => {
            let own = words(&["--initialize-insecure"]);
            site.program(&server, own.into_iter().chain(mysql::options()))
        }
        // Otherwise it may add a root with no password for 127.0.0.1.
        false => site.program(
            &found.setup,
            words(&["--skip-test-db", "--auth-root-authentication-method=socket"]),
        ),
    };
    site.write("init.sql", &init)?;
    let address = site.port.address();
    let place = words(&[
        &format!("--bind-address={}", address.ip()),
        &format!("--port={}", address.port()),
        // In the data folder, by a path that is short enough for a socket.
        "--socket=mysql.sock",
        "--secure-file-priv=.",
        &path("init-file", "init.sql"),
    ]);
    let server = site.program(&server, place.into_iter().chain(mysql::options()));
    Ok(vec![setup, server])
}
