//! The API server's side of the table of bad specs that `lint` is tested on.

#[path = "../../../cli/tests/plugin/bad_specs.rs"]
mod bad_specs;

use anyhow::{Result, ensure};
use collider_e2e::{Namespace, command};

cases! {
    the_api_server_refuses_by_field_what_it_can_tell => replay();
}

async fn replay(namespace: &Namespace) -> Result<()> {
    let create = format!(
        "kubectl --namespace {} create --dry-run=server --filename -",
        namespace.name()
    );
    let (base, cases) = bad_specs::load()?;
    command(&create, &base.to_string()).await?;
    let mut surprises = Vec::new();
    for case in cases {
        let answer = command(&create, &case.document.to_string()).await;
        let refusal = answer.err().map(|error| format!("{error:#}"));
        let names = |text: &str, field: &str| {
            [":", "\"", " must"]
                .iter()
                .any(|end| text.contains(&format!("{field}{end}")))
        };
        match (case.server, refusal) {
            (Some(field), Some(text)) if names(&text, &field) => {}
            (None, None) => {}
            (expected, found) => surprises.push(format!(
                "{}: expected {expected:?}, found {found:?}",
                case.field
            )),
        }
    }
    ensure!(surprises.is_empty(), "{}", surprises.join("\n"));
    Ok(())
}
