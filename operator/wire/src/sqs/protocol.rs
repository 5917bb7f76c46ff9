//! The JSON protocol and the query protocol. What either says is given in the shape that it has in JSON.

use roxmltree::{Document, Node, ParsingOptions};
use serde_json::{Map, Value, json};

use crate::http::whole::Call;

const WAIT: &str = "WaitTimeSeconds";
const SEND_ENTRY: &str = "SendMessageBatchRequestEntry.";

/// Far more than ten messages with ten attributes each have.
const MOST_NODES: u32 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    Json,
    Query,
}

pub(super) struct Action {
    pub protocol: Protocol,
    pub name: String,
    pub queue: String,
    pub input: Value,
}

impl Action {
    /// What a call asks for. One that makes no sense has no name, and is for the server to refuse.
    pub fn of(call: &Call) -> Self {
        let (protocol, name, input) = match call.header("x-amz-target") {
            Some(target) => (
                Protocol::Json,
                target.strip_prefix("AmazonSQS.").map(String::from),
                serde_json::from_slice(&call.body).unwrap_or_default(),
            ),
            None => {
                let input = from_form(parameters(call));
                let name = input["Action"].as_str().map(String::from);
                (Protocol::Query, name, input)
            }
        };
        let path = call.target.split('?').next().unwrap_or_default();
        let url = (input["QueueUrl"].as_str().or(input["QueueName"].as_str())).unwrap_or(path);
        let queue = url.trim_end_matches('/').rsplit('/').next();
        Self {
            protocol,
            name: name.unwrap_or_default(),
            queue: queue.unwrap_or_default().chars().take(100).collect(),
            input,
        }
    }

    /// The entries of a batch, or else the one that the action is.
    pub fn entries(&self) -> &[Value] {
        self.input["Entries"]
            .as_array()
            .map_or(std::slice::from_ref(&self.input), Vec::as_slice)
    }

    /// How long a receive asks to wait.
    pub fn wait(&self) -> Option<u64> {
        number(&self.input[WAIT])
    }

    /// The bytes of the same receive, waiting one second.
    pub fn shortened(&self, call: &Call) -> Vec<u8> {
        if let (Protocol::Json, Value::Object(input)) = (self.protocol, &self.input) {
            let mut input = input.clone();
            input.insert(WAIT.into(), 1.into());
            return call.with(&call.target, &Value::from(input).to_string());
        }
        let others = parameters(call).filter(|(name, _)| name != WAIT);
        with_form(call, others.chain([(WAIT.into(), "1".into())]))
    }

    /// The bytes of the same batch of sends, without the entry `id`.
    pub fn without(&self, call: &Call, id: &str) -> Option<Vec<u8>> {
        if self.protocol == Protocol::Json {
            let mut input = self.input.clone();
            let entries = input.get_mut("Entries")?.as_array_mut()?;
            entries.retain(|entry| entry["Id"] != id);
            return Some(call.with(&call.target, &input.to_string()));
        }
        let numbered = |name: &str| {
            let (number, field) = name.strip_prefix(SEND_ENTRY)?.split_once('.')?;
            Some((number.parse::<u32>().ok()?, field.to_owned()))
        };
        let (gone, _) = parameters(call)
            .filter_map(|(name, value)| numbered(&name).filter(|_| value == id))
            .find(|(_, field)| field == "Id")?;
        // The numbers must have no gap.
        let others = parameters(call).filter_map(|(name, value)| match numbered(&name) {
            Some((number, _)) if number == gone => None,
            Some((number, field)) if number > gone => {
                Some((format!("{SEND_ENTRY}{}.{field}", number - 1), value))
            }
            _ => Some((name, value)),
        });
        Some(with_form(call, others))
    }
}

impl Protocol {
    /// What a response says. `None` if it cannot be read.
    pub fn output(self, body: &[u8]) -> Option<Value> {
        match self {
            _ if body.is_empty() => Some(Value::Null),
            Self::Json => serde_json::from_slice(body).ok(),
            Self::Query => from_xml(str::from_utf8(body).ok()?),
        }
    }

    /// A response that says that the action has succeeded, for each of these ids if it is a batch.
    pub fn success(self, action: &str, ids: &[String]) -> Vec<u8> {
        self.response("200 OK", &self.successful(action, ids))
    }

    /// The body of such a response.
    pub fn successful(self, action: &str, ids: &[String]) -> String {
        let is_batch = action.ends_with("Batch");
        match self {
            Self::Json if is_batch => {
                let entries = Vec::from_iter(ids.iter().map(|id| json!({"Id": id})));
                json!({"Successful": entries, "Failed": []}).to_string()
            }
            Self::Json => "{}".into(),
            Self::Query => {
                let entry = |id: &String| {
                    let id = escape(id);
                    format!("<{action}ResultEntry><Id>{id}</Id></{action}ResultEntry>")
                };
                let entries: String = ids.iter().map(entry).collect();
                let result = match is_batch {
                    true => format!("<{action}Result>{entries}</{action}Result>"),
                    false => String::new(),
                };
                let metadata = "<ResponseMetadata><RequestId>0</RequestId></ResponseMetadata>";
                format!("<{action}Response>{result}{metadata}</{action}Response>")
            }
        }
    }

    pub fn response(self, status: &str, body: &str) -> Vec<u8> {
        let kind = match self {
            Self::Json => "application/x-amz-json-1.0",
            Self::Query => "text/xml",
        };
        let len = body.len();
        format!("HTTP/1.1 {status}\r\ncontent-type: {kind}\r\ncontent-length: {len}\r\n\r\n{body}")
            .into()
    }
}

/// As text in XML.
pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// The bytes of the same call with other parameters.
fn with_form(call: &Call, parameters: impl Iterator<Item = (String, String)>) -> Vec<u8> {
    let form = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(parameters)
        .finish();
    let path = call.target.split('?').next().unwrap_or_default();
    match call.body.is_empty() {
        true => call.with(&format!("{path}?{form}"), ""),
        false => call.with(path, &form),
    }
}

/// A number, which the query protocol and all attributes write as text.
pub(super) fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

fn parameters(call: &Call) -> impl Iterator<Item = (String, String)> {
    let query = call.target.split_once('?').unwrap_or_default().1;
    let all = form_urlencoded::parse(query.as_bytes()).chain(form_urlencoded::parse(&call.body));
    all.map(|(name, value)| (name.into_owned(), value.into_owned()))
        .take(MOST_NODES as usize)
}

/// Nests names such as `SendMessageBatchRequestEntry.1.MessageAttribute.2.Value.StringValue`.
fn from_form(parameters: impl Iterator<Item = (String, String)>) -> Value {
    let mut tree = json!({});
    for (name, value) in parameters {
        let mut place = &mut tree;
        for part in name.splitn(6, '.') {
            if !place.is_object() {
                *place = json!({});
            }
            place = &mut place[part];
        }
        *place = value.into();
    }
    reshape(tree)
}

/// Turns numbered entries into a list, and numbered attributes into a map.
fn reshape(tree: Value) -> Value {
    let Value::Object(fields) = tree else {
        return tree;
    };
    let reshaped = fields.into_iter().map(|(name, value)| match value {
        Value::Object(entries) if name.ends_with("BatchRequestEntry") => {
            let entries = entries.into_values().map(reshape);
            ("Entries".into(), entries.collect())
        }
        Value::Object(pairs) if name.ends_with("Attribute") => {
            let pairs = pairs
                .values()
                .filter_map(|pair| Some((pair["Name"].as_str()?, pair["Value"].clone())));
            (name + "s", pairs.collect())
        }
        value => (name, value),
    });
    Value::Object(reshaped.collect())
}

/// The two lists of a response that matter: its messages, and the entries of a batch that failed.
fn from_xml(text: &str) -> Option<Value> {
    let options = ParsingOptions {
        nodes_limit: MOST_NODES,
        ..ParsingOptions::default()
    };
    let document = Document::parse_with_options(text, options).ok()?;
    let list = |name: &str| {
        let results = document.root_element().children();
        let results = results.flat_map(|result| result.children());
        Vec::from_iter(results.filter(|node| node.has_tag_name(name)).map(fields))
    };
    Some(json!({"Messages": list("Message"), "Failed": list("BatchResultErrorEntry")}))
}

fn fields(element: Node) -> Value {
    let (mut fields, mut attributes) = (Map::new(), Map::new());
    for child in element.children().filter(Node::is_element) {
        let within = |name: &str| {
            let mut nodes = child.descendants();
            nodes.find(|node| node.has_tag_name(name))?.text()
        };
        match child.tag_name().name() {
            "MessageAttribute" => attributes.extend(
                within("Name")
                    .map(|name| (name.into(), json!({"StringValue": within("StringValue")}))),
            ),
            name => _ = fields.insert(name.into(), child.text().unwrap_or_default().into()),
        }
    }
    fields.insert("MessageAttributes".into(), attributes.into());
    fields.into()
}
