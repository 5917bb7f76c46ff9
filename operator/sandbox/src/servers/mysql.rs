//! MySQL and MariaDB. Both take the same options, and their images the same variables.

use collider_api::hash;
use collider_api::sandbox::Login;

use super::recipe::{Recipe, owned};
use crate::logins::Logins;

const ROOT: &str = "root";

/// The data is thrown away, so nothing waits for the disk. An option that is `loose` is one that only
/// some versions have.
const OPTIONS: [&str; 17] = [
    // As in the official images. Other builds have other defaults.
    "--character-set-server=utf8mb4",
    "--server-id=1",
    "--log-bin=binlog",
    "--loose-binlog-format=ROW",
    "--loose-binlog-row-metadata=FULL",
    "--binlog-checksum=NONE",
    "--loose-log-bin-trust-function-creators=1",
    "--sync-binlog=0",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=0",
    "--innodb-use-native-aio=0",
    "--innodb-buffer-pool-size=32M",
    "--loose-innodb-redo-log-capacity=8M",
    "--performance-schema=OFF",
    "--skip-name-resolve",
    "--loose-mysqlx=OFF",
    "--loose-mysql-native-password=ON",
];

/// The options of the server's program.
pub fn options() -> impl Iterator<Item = String> {
    let connections = format!("--max-connections={}", super::CONNECTIONS);
    OPTIONS.into_iter().map(Into::into).chain([connections])
}

/// The engine's own login, with which it makes the consumer's. The images put its password into SQL as
/// it is, so it is plain.
pub fn administrator(logins: &Logins) -> Login {
    let password = &logins.database.password;
    Login {
        user: ROOT.into(),
        password: match logins.database.user == ROOT {
            true => password.clone(),
            false => hash(password, 24),
        },
    }
}

/// The image creates the administrator.
pub fn recipe(logins: &Logins) -> Recipe {
    Recipe {
        args: options().collect(),
        env: owned(&[("MYSQL_ROOT_PASSWORD", &administrator(logins).password)]).collect(),
        config: None,
    }
}
