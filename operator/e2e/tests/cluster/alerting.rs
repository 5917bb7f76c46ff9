//! A regression in a deployed consumer pages someone, until it is really gone.

mod alone {
    use std::time::Duration;

    use anyhow::{Context, Result, ensure};
    use collider_api::{Trigger::*, Verdict};
    use collider_e2e::{Experiment, Monitoring, Namespace, Operator, Progress};
    use collider_e2e::{command, metrics, repository, until};
    use serde_json::{Value, json};

    use crate::subjects::*;

    const ALERT: &str = "ColliderIdempotencyRegression";
    const LIMIT: Duration = Duration::from_secs(60);

    /// Hides a lucky client's duplicate, as a race does when it happens not to be lost.
    const LUCK: &str = "create function luck() returns trigger language plpgsql as $$ begin
            if current_setting('application_name') = 'lucky'
                and exists (select from payments where order_id = new.order_id)
            then return null; end if;
            return new;
        end $$;
        create trigger luck before insert on payments for each row execute function luck()";

    /// Follows the Deployment. Its runs depend on [`fortune`], which is no part of what they test.
    fn experiment() -> Experiment {
        let source = json!({"configMapKeyRef": {"name": "fortune", "key": "today"}});
        let url = "postgresql://$(DATABASE_USER):$(DATABASE_PASSWORD)@$(DATABASE_HOST):\
            $(DATABASE_PORT)/$(DATABASE_NAME)?application_name=$(FORTUNE)";
        let env = json!([
            {"name": "FORTUNE", "valueFrom": source},
            {"name": "DATABASE_URL", "value": url},
        ]);
        following()
            .set("database", json!({"initSql": format!("{TABLE}{LUCK}")}))
            .set("consumer.env", env)
            .set("consumer.migrate", ["test", "$(FORTUNE)", "!=", "broken"])
    }

    async fn fortune(namespace: &Namespace, today: &str) -> Result<()> {
        config_map(namespace, "fortune", "today", today).await
    }

    struct Pager<'a> {
        monitoring: Monitoring,
        namespace: &'a str,
    }

    impl Pager<'_> {
        /// Waits until the webhook has had exactly these notifications, and returns the last.
        async fn has_had(&self, expected: &[&str]) -> Result<Value> {
            until(LIMIT, async || {
                let mut all = self.monitoring.notifications(ALERT, self.namespace);
                let found: Vec<_> = all.iter().map(|one| &one["status"]).collect();
                ensure!(found == expected, "the webhook has had {found:?}");
                all.pop().context("the webhook has had nothing")
            })
            .await
        }

        /// Since when the alert is active, by an evaluation that follows a fresh scrape.
        async fn active_since(&self) -> Result<f64> {
            let (monitoring, namespace) = (&self.monitoring, self.namespace);
            let now = monitoring.value("vector(time())").await?;
            let scraped = monitoring.value(&format!("timestamp(up) > {now}")).await?;
            let state = format!("ALERTS_FOR_STATE{{alertname='{ALERT}',namespace='{namespace}'}}");
            let query = format!("{state} and timestamp({state}) > {scraped} + 1");
            monitoring.value(&query).await
        }

        async fn still_fires(&self, since: f64, after: &str) -> Result<()> {
            let context = || format!("the alert does not outlast {after}");
            let now = self.active_since().await.with_context(context)?;
            ensure!(now == since, context());
            self.has_had(&["firing"]).await.with_context(context)?;
            Ok(())
        }
    }

    async fn dashboard_has_data(monitoring: &Monitoring) -> Result<()> {
        let file = std::fs::read(repository().join("charts/collider/files/dashboard.json"))?;
        let dashboard: Value = serde_json::from_slice(&file)?;
        let panels = dashboard["panels"].as_array().context("no panels")?;
        ensure!(!panels.is_empty(), "the dashboard is empty");
        for panel in panels {
            let targets = panel["targets"].as_array();
            for target in targets.context("a panel has no queries")? {
                let query = target["expr"].as_str().context("a query is not text")?;
                monitoring.value(query).await?;
            }
        }
        Ok(())
    }

    async fn story(namespace: &Namespace, operator: &Operator) -> Result<()> {
        let pager = Pager {
            monitoring: Monitoring::start().await?,
            namespace: namespace.name(),
        };
        let guarded = image(namespace, "1", SOUND).await?;
        let faulty = image(namespace, "2", FAULTY).await?;
        fortune(namespace, "plain").await?;
        namespace.apply(&deployment(&guarded)).await?;
        let payments = Progress::start(namespace, &experiment()).await?;
        payments.finished(1).await?.0.verified()?;

        let ship = async |image: &str| {
            let line = format!("set image deployment/payments app={image}");
            namespace.kubectl(&line).await
        };
        ship(&faulty).await?;
        let (run, status) = payments.finished(2).await?;
        duplicated(&run)?;
        ensure!(status.regressed && status.image.as_ref() == Some(&faulty));
        ensure!(status.last_verified.is_some_and(|l| l.image == guarded));
        let page = pager.has_had(&["firing"]).await?;
        let report = format!("kubectl collider report -n {} payments", namespace.name());
        let advice = page["annotations"]["description"].as_str();
        ensure!(advice.is_some_and(|text| text.contains(&report)), "{page}");
        ensure!(page["labels"]["experiment"] == "payments", "{page}");
        let since = pager.active_since().await?;

        command("promtool check metrics", &metrics().await?).await?;
        dashboard_has_data(&pager.monitoring).await?;

        fortune(namespace, "broken").await?;
        payments.request("once more").await?;
        let (run, _) = payments.finished(3).await?;
        run.ended(Verdict::Inconclusive, "MigrationFailed")?;
        pager.still_fires(since, "an inconclusive run").await?;

        operator.stop().await?;
        pager.monitoring.value("up == 0").await?;
        pager.still_fires(since, "the operator").await?;
        operator.start().await?;
        pager.monitoring.value("up == 1").await?;
        pager.still_fires(since, "a restart").await?;

        fortune(namespace, "lucky").await?;
        payments.change(json!({"schedule": "* * * * *"})).await?;
        payments.reaches(4, |_| true).await?;
        payments.change(json!({"schedule": null})).await?;
        let (run, status) = payments.finished(4).await?;
        run.verified()?;
        ensure!(
            status.regressed && status.verdict != Some(Verdict::Verified),
            "a lucky run of the faulty image has cleared the regression"
        );
        pager.still_fires(since, "a lucky run").await?;

        fortune(namespace, "plain").await?;
        ship(&guarded).await?;
        let (run, status) = payments.finished(5).await?;
        run.verified()?;
        ensure!(!status.regressed && status.image == Some(guarded));
        pager.has_had(&["firing", "resolved"]).await?;
        payments
            .was_triggered_by(&[Created, Changed, Requested, Scheduled, Changed])
            .await
    }

    async fn regression(namespace: &Namespace) -> Result<()> {
        Operator::scope(async |operator| story(namespace, operator).await).await
    }

    cases! {
        a_regression_pages_until_it_is_rolled_back => regression();
    }
}
