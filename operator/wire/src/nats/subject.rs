//! Wildcards, and the subjects to which JetStream gives a meaning.

/// What a delivery's reply subject says of it.
pub(super) struct AckSubject {
    pub stream: String,
    /// `stream/consumer`.
    pub source: String,
    /// 1 on the first try.
    pub deliveries: u64,
    pub sequence: u64,
}

impl AckSubject {
    pub fn parse(subject: &str) -> Option<Self> {
        let tokens: Vec<&str> = subject.strip_prefix("$JS.ACK.")?.split('.').collect();
        // The longer form starts with a domain and an account, and may grow at its end.
        let (&[stream, consumer, deliveries, sequence, _, _, _]
        | &[_, _, stream, consumer, deliveries, sequence, _, _, _, ..]) = tokens.as_slice()
        else {
            return None;
        };
        Some(Self {
            stream: stream.into(),
            source: source(stream, consumer),
            deliveries: deliveries.parse().ok()?,
            sequence: sequence.parse().ok()?,
        })
    }
}

pub(super) fn source(stream: &str, consumer: &str) -> String {
    format!("{stream}/{consumer}")
}

/// What follows `$JS.API.` or `$JS.<domain>.API.`.
pub(super) fn api_call(subject: &str) -> Option<&str> {
    let rest = subject.strip_prefix("$JS.")?;
    rest.strip_prefix("API.")
        .or_else(|| rest.split_once('.')?.1.strip_prefix("API."))
}

/// The `stream/consumer` that a pull request is for.
pub(super) fn pulled(subject: &str) -> Option<String> {
    let names = api_call(subject)?.strip_prefix("CONSUMER.MSG.NEXT.")?;
    let (stream, consumer) = names.split_once('.')?;
    Some(source(stream, consumer))
}

/// Whether a subject belongs to the server, a key-value or object store, or a reply.
pub(super) fn is_reserved(subject: &str) -> bool {
    subject.starts_with('$') || subject.starts_with("_INBOX")
}

pub(super) fn matches(pattern: &str, subject: &str) -> bool {
    let mut tokens = subject.split('.');
    for wanted in pattern.split('.') {
        match tokens.next() {
            Some(_) if wanted == ">" => return true,
            Some(token) if wanted == "*" || wanted == token => {}
            _ => return false,
        }
    }
    tokens.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn wildcards_match_whole_tokens() {
        for (pattern, subject, expected) in [
            ("a.b", "a.b", true),
            ("a", "a.b", false),
            ("a.*", "a.b", true),
            ("a.*", "a.b.c", false),
            ("a.>", "a.b.c", true),
            ("a.>", "a", false),
            ("a*", "ab", false),
        ] {
            assert_eq!(matches(pattern, subject), expected, "{pattern} {subject}");
        }
    }
}
