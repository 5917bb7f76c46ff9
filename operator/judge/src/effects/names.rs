//! What the name of a field or a collection says. A name alone never excuses a difference: each of
//! these is asked together with a check of behaviour.

use collider_history::Collection;
use heck::ToSnakeCase;

/// The well-known idempotency keys and message ids, in lower case with no punctuation and no `x-`.
/// The plainer ones come first. A tracing id is none, since different calls share those.
const KEYS: &str = "natsmsgid paypalrequestid repeatabilityrequestid clienttoken clientrequesttoken \
    messagededuplicationid deduplicationid deduplicationheader deduplicationkey dedupkey dedupekey dedupid";
/// The same for what is published, where any header may be the id.
const MESSAGE_IDS: &str = "ceid cloudeventsid eventid eventuuid outboxid messageid messageuuid msgid capmsgid \
    mtmessageid nservicebusmessageid rbs2msgid watermillmessageuuid jmsmessageid";

/// The words of a name, in lower case and in the singular.
pub struct Name(Vec<String>);

impl Name {
    pub fn of(name: &str) -> Self {
        let singular = |word: &str| match word.strip_suffix("ies") {
            Some(stem) => format!("{stem}y"),
            None if word.ends_with("ss") => word.to_owned(),
            None => word.strip_suffix('s').unwrap_or(word).to_owned(),
        };
        Self(name.to_snake_case().split('_').map(singular).collect())
    }

    /// Whether it has one of these phrases, whose words are joined by `_`.
    pub fn has(&self, phrases: &str) -> bool {
        phrases.split_whitespace().any(|phrase| {
            let length = phrase.split('_').count();
            (self.0.windows(length)).any(|words| phrase.split('_').eq(words))
        })
    }

    pub fn ends_with(&self, words: &str) -> bool {
        (self.0.last()).is_some_and(|last| words.split(' ').any(|word| word == last))
    }

    pub fn counts_attempts(&self) -> bool {
        self.has(
            "attempt try retry retried redelivery redelivered delivery_count delivered_count \
             num_delivered num_delivery receive_count received_count seen_count times_seen \
             time_seen duplicate dup failure error_count fail_count",
        ) || self.0 == ["delivery"]
    }

    pub fn is_version(&self) -> bool {
        self.has("version revision rev fence fencing epoch generation optlock")
    }

    pub fn is_error(&self) -> bool {
        self.has("error err exception failure stacktrace traceback")
    }

    /// Whether it says who handled a message, or how fast.
    pub fn describes_worker(&self) -> bool {
        self.has(
            "worker host hostname instance pod node pid thread replica consumer process_id \
             processed_by handled_by locked_by claimed_by updated_by modified_by delivery_tag \
             duration_m duration_u duration_milli elapsed latency took",
        )
    }

    /// Whether it tells one attempt from another.
    pub fn identifies_attempt(&self) -> bool {
        self.has(
            "trace traceid traceparent tracestate span spanid b3 baggage correlation request_id \
             attempt_id run_id invocation_id lock lease",
        )
    }

    /// Whether it is the time at which something was last handled or touched.
    pub fn is_handling_time(&self) -> bool {
        self.has(
            "updated modified changed touched seen received attempt attempted retry locked lease \
             heartbeat error failed duplicate",
        )
    }

    /// Whether it is a header that a client library sends about itself or its session.
    pub fn is_transport_header(&self) -> bool {
        self.has(
            "authorization cookie user_agent telemetry connection keep_alive accept date sdk \
             stainless security_token signature",
        )
    }

    pub fn is_id_source(&self) -> bool {
        self.has(
            "seq sequence nextval next_val next_value next_id next_hi next_number last_id max_id \
             hilo generator id_gen id_counter id_block id_source",
        )
    }

    pub fn is_position(&self) -> bool {
        self.has("offset position seq sequence checkpoint cursor watermark")
    }

    pub fn is_lock(&self) -> bool {
        self.has("lock mutex lease claim processing inflight in_flight in_progress busy semaphore")
    }

    pub fn is_dead_letter_queue(&self) -> bool {
        self.has("dead deadletter dlq dlt dlx error failed failure parked parking poison invalid")
    }

    /// Whether a field with this name may be a copy of `field` in `collection`, although its values
    /// are too plain to show that.
    pub fn refers_to(&self, collection: &Collection, field: &str) -> bool {
        let (table, field) = (Self::of(collection.place()), Self::of(field));
        let is_reference = self.ends_with("id ref fk no number") && self.0.len() > 1;
        let is_key = field.ends_with("id no number");
        is_key && (is_reference || self.0.last() == table.0.last())
    }

    pub fn is_running_total(&self) -> bool {
        self.has("balance running after")
    }
}

/// How plainly a header or a field is what the far side recognizes a repeat by. Less is plainer.
pub fn key_rank(field: &str, is_published: bool) -> Option<usize> {
    let (section, name) = field.split_once('.')?;
    let name = name.to_ascii_lowercase();
    let name = name
        .strip_prefix("x-")
        .or(name.strip_prefix("x_"))
        .unwrap_or(&name);
    let letters = name.replace(|c: char| !c.is_ascii_alphanumeric(), "");
    let is_header = section == "headers";
    let keys = KEYS.split_whitespace();
    let ids = MESSAGE_IDS.split_whitespace().filter(|_| is_published);
    let vague = ["id", "uuid"]
        .into_iter()
        .filter(|_| is_published && is_header);
    let place = keys.chain(ids).chain(vague).position(|key| key == letters);
    let rank = match letters.contains("idempoten") && !letters.contains("expir") {
        true => 0,
        false => 1 + place?,
    };
    Some(rank + if is_header { 0 } else { 100 })
}

/// Whether these are calls that export traces, metrics, logs or errors.
pub fn is_telemetry(collection: &Collection) -> bool {
    matches!(collection, Collection::Call { to, path, .. } if is_telemetry_call(to, path))
}

/// The same of a call to this host and masked path.
pub fn is_telemetry_call(to: &str, path: &str) -> bool {
    const ENDS: [&str; 8] = [
        "/v1/traces",
        "/v1/metrics",
        "/v1/logs",
        "/api/*/envelope",
        "/api/*/store",
        "/api/v2/spans",
        "/v0.4/traces",
        "/loki/api/v1/push",
    ];
    let is_known = ENDS
        .iter()
        .any(|end| path.trim_end_matches('/').ends_with(end));
    is_known || path.starts_with("/metrics/job/") || is_telemetry_host(to)
}

/// Whether a cloud's SDK looks for its credentials at this host.
pub fn is_metadata_host(host: &str) -> bool {
    [
        "169.254.169.254",
        "169.254.170.2",
        "fd00:ec2::254",
        "metadata.google.internal",
    ]
    .contains(&host)
}

/// Whether a host, with or without its port, takes telemetry or hands out a cloud's credentials.
pub fn is_telemetry_host(address: &str) -> bool {
    // Syslog, OTLP, Jaeger, StatsD, Datadog, Zipkin and Fluentd.
    const PORTS: [&str; 12] = [
        "514", "4317", "4318", "6831", "6832", "14250", "14268", "8125", "9125", "8126", "9411",
        "24224",
    ];
    const DOMAINS: [&str; 8] = [
        "sentry.io",
        "datadoghq.com",
        "datadoghq.eu",
        "newrelic.com",
        "nr-data.net",
        "honeycomb.io",
        "bugsnag.com",
        "rollbar.com",
    ];
    let (host, port) = address.rsplit_once(':').unwrap_or((address, ""));
    let is_within = |domain| {
        host.strip_suffix(domain)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    PORTS.contains(&port)
        || is_metadata_host(host.trim_matches(['[', ']']))
        || DOMAINS.into_iter().any(is_within)
        || address.ends_with("/dsd.socket")
        || address.ends_with("/apm.socket")
}

/// Whether a path may well record the handling and not the business, so that `ignore` is worth
/// offering.
pub fn may_record_handling(path: &str) -> bool {
    let name = Name::of(path);
    name.counts_attempts()
        || name.is_error()
        || name.has("log audit history journal metric stat trace debug received")
}

/// Whether a header or a field holds a credential.
pub fn is_secret(name: &str) -> bool {
    let is_key = key_rank(&format!("headers.{name}"), false).is_some();
    let words = "authorization auth cookie token secret password api_key apikey access_key \
                 subscription_key";
    !is_key && Name::of(name).has(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_known_in_any_spelling_and_a_tracing_id_is_none() {
        for field in [
            "headers.idempotency-key",
            "headers.X-Idempotence-Token",
            "body.idempotencyKey",
            "headers.PayPal-Request-Id",
            "body.ClientToken",
        ] {
            assert!(key_rank(field, false).is_some(), "{field}");
        }
        for field in ["headers.x-request-id", "headers.traceparent", "body.id"] {
            assert_eq!(key_rank(field, true), None, "{field}");
        }
        assert_eq!(key_rank("headers.message-id", false), None);
        assert!(key_rank("headers.Nats-Msg-Id", true) < key_rank("headers.id", true));
    }
}
