//! `run --keep`: a sandbox that stays up after a run that did not pass.

use std::time::Duration;

use collider_api::sandbox::RUN_LABEL;
use collider_api::{CollisionRun, DatabaseKind, GoDuration, Verdict, limits};
use collider_local::{Remains, Sandbox};
use jiff::Timestamp;
use kube::ResourceExt;

use super::interrupt::Interrupts;
use crate::output;
use crate::report::verdict_of;

/// The flag's value.
pub fn parse(text: &str) -> Result<GoDuration, String> {
    let keep = text
        .parse::<GoDuration>()
        .map_err(|error| error.to_string())?;
    match (Duration::from_secs(1)..=limits::KEEP).contains(&keep.get()) {
        true => Ok(keep),
        false => Err("it must be between 1s and 24h".into()),
    }
}

fn until(time: Timestamp) -> String {
    let time = time.strftime("%Y-%m-%d %H:%M:%S UTC");
    format!("The sandbox is kept until {time}")
}

/// Says how to look into the sandbox of a run on a cluster, unless it passed.
pub fn tell(run: &CollisionRun) {
    let (name, namespace) = (run.name_any(), run.namespace().unwrap_or_default());
    let kubectl = format!("kubectl -n {namespace}");
    let own = format!("-l {RUN_LABEL}={name}");
    let client = match run.spec.template.database.kind {
        DatabaseKind::PostgreSql => r#"psql -U "$POSTGRES_USER" "$POSTGRES_DB""#,
        DatabaseKind::MySql => {
            r#"$(command -v mariadb || echo mysql) -uroot -p"$MYSQL_ROOT_PASSWORD""#
        }
    };
    match run.kept_until() {
        Some(time) => output::remark(&format!(
            "{}.\n  \
             Its pods:     {kubectl} get pods {own}\n  \
             Their logs:   {kubectl} logs {own} --prefix --tail=100 --ignore-errors\n  \
             Its database: {kubectl} exec -it {name}-database -- sh -c '{client}'\n  \
             To end it:    {kubectl} delete pods {own}",
            until(time)
        )),
        None if run.spec.keep.is_none() && verdict_of(run) != Verdict::Verified => output::remark(
            "warning: the sandbox was not kept: the operator or its CRDs are older than this plugin",
        ),
        None => {}
    }
}

/// A sandbox on this machine, which lives only as long as the command does.
pub struct Kept {
    /// When it goes.
    pub until: Timestamp,
    /// What still runs in it.
    pub remains: Remains,
    /// The sandbox itself.
    pub sandbox: Sandbox,
    /// What ends it earlier.
    pub interrupts: Interrupts,
}

impl Kept {
    /// Says how to look into it, waits, and removes it.
    pub async fn wait(self) {
        let urls = self.remains.urls.iter();
        let urls: String = urls
            .map(|(name, url)| format!("\n  {name}={url}"))
            .collect();
        output::remark(&format!("{}, or until Ctrl-C.{urls}", until(self.until)));
        let left = Timestamp::now().duration_until(self.until).try_into();
        let _ = tokio::time::timeout(left.unwrap_or_default(), self.interrupts.first()).await;
        drop(self.remains);
        super::local::close(self.sandbox).await;
    }
}
