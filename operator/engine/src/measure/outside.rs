//! An effect that is a call, a mail or a publish. The relay has recorded each one.

use anyhow::Result;
use async_trait::async_trait;
use collider_api::Effect;
use collider_api::placeholders::MessageValues;
use collider_judge::{EffectInfo, MessageId, Outlet};
use collider_wire::http::mask_path;

use super::seam::Measure;
use crate::relay::Relay;

pub struct Outside {
    field: String,
    effect: Effect,
    outlet: Outlet,
}

impl Outside {
    /// The measure of `effects[index]`, if that is of this kind.
    pub fn new(index: usize, effect: &Effect) -> Option<Self> {
        let (form, outlet) = match (&effect.http, &effect.mail, &effect.publish) {
            (Some(http), ..) => {
                let outlet = Outlet::Call {
                    to: http.to.clone(),
                    method: http.method.clone(),
                    path: http.path.as_deref().map(pattern),
                    key: http.key.clone(),
                };
                ("http", outlet)
            }
            (_, Some(mail), _) => (
                "mail",
                Outlet::Mail {
                    to: mail.to.clone(),
                },
            ),
            (.., publish) => {
                let destination = publish.as_ref()?.destination.clone();
                ("publish", Outlet::Publish { destination })
            }
        };
        Some(Self {
            field: format!("effects[{index}].{form}"),
            effect: effect.clone(),
            outlet,
        })
    }
}

/// A path as the relay records it, where a placeholder's value is an id like any other.
fn pattern(path: &str) -> String {
    let segments = path
        .split('/')
        .map(|part| if part.contains("$(") { "*" } else { part });
    mask_path(&segments.collect::<Vec<_>>().join("/"))
}

#[async_trait]
impl Measure for Outside {
    fn info(&self) -> EffectInfo {
        EffectInfo {
            name: self.effect.name.clone(),
            shared: false,
            guarantee: self.effect.guarantee,
            outlet: Some(self.outlet.clone()),
        }
    }

    fn field(&self) -> String {
        self.field.clone()
    }

    async fn read(
        &self,
        relay: &Relay,
        message: MessageId,
        _: &MessageValues,
    ) -> Result<Option<f64>> {
        let count = relay.read(|state| state.journal.traces().executions(message, &self.outlet));
        Ok(Some(count as f64))
    }
}
