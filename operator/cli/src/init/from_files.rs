//! `init --from`: the experiment that `run --from` would play, to keep.

use anyhow::{Result, bail};
use collider_api::CollisionExperiment;

use super::Options;
use crate::draft::Draft;
use crate::run::Schema;
use crate::text::{WIDTH, wrap};
use crate::{lint, output};

/// The file, with what was taken from where as its first comment.
pub fn render(options: &Options, namespace: Option<String>) -> Result<String> {
    let schema = options.schema.as_deref().map(Schema::read).transpose()?;
    let mut draft = Draft::new(&options.draft, &options.command, schema)?;
    draft.name = options.name.clone().unwrap_or(draft.name);
    let consumer = &mut draft.spec.consumer;
    consumer.image = options.image.clone().or(consumer.image.take());
    if consumer.image.is_none() {
        consumer.image = Some(draft.name.clone());
        let note = "Before a run with no command, set consumer.image to the consumer's image.";
        draft.notes.push(note.into());
    }
    let mut object = draft.object()?;
    if let Some(problem) = lint::review_draft(&object, None)?.findings.first() {
        bail!("{problem}");
    }
    if let Some(schema) = &draft.schema {
        schema.embed(&mut object)?;
    }
    let mut experiment: CollisionExperiment = serde_json::from_value(object)?;
    experiment.metadata.namespace = namespace;
    draft
        .notes
        .iter()
        .for_each(|note| output::remark(&format!("note: {note}")));
    let lines = draft
        .notes
        .iter()
        .flat_map(|note| wrap(note, WIDTH - "# ".len()));
    let comment = String::from_iter(lines.map(|line| format!("# {line}\n")));
    Ok(comment + &serde_saphyr::to_string(&experiment)?)
}
