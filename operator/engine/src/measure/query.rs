//! An effect that the user's SQL counts.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use collider_api::placeholders::{MessageValues, expand};
use collider_api::{Effect, Reason};
use collider_history::Finding;

use super::seam::Measure;
use crate::database::Database;
use crate::relay::Relay;

pub struct Query {
    index: usize,
    effect: Effect,
    database: Arc<dyn Database>,
}

impl Query {
    /// The measure of `effects[index]`.
    pub fn new(index: usize, effect: &Effect, database: Arc<dyn Database>) -> Self {
        Self {
            index,
            effect: effect.clone(),
            database,
        }
    }

    fn place(&self) -> String {
        format!("effects[{}].query ({})", self.index, self.effect.name)
    }

    fn sql(&self, values: &MessageValues) -> Result<String, Finding> {
        expand(self.effect.query.as_deref().unwrap_or_default(), values).map_err(|error| {
            Finding::new(Reason::InvalidSpec, format!("{}: {error}", self.place()))
        })
    }
}

#[async_trait]
impl Measure for Query {
    fn name(&self) -> &str {
        &self.effect.name
    }

    async fn read(&self, _: &Relay, values: &MessageValues) -> Result<Option<f64>> {
        let sql = self.sql(values)?;
        self.database.number(&self.place(), &sql).await
    }

    async fn sources(&self, values: &MessageValues) -> Result<Vec<String>> {
        self.database.tables_of(&self.sql(values)?).await
    }
}
