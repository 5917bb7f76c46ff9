//! What the operator accepts, although its author can hardly have meant it.
//!
//! None of it stops a run, since any text may be what some consumer wants.

use collider_api::placeholders::{ADDRESS_NAMES, MESSAGE_NAMES, address_names};
use collider_api::{Consumer, ExperimentSpec, Mode, Problem, Stub};
use serde_json::Value;

use super::schema::nearest;

/// What `init` writes for a value that it cannot know.
pub const TO_CHANGE: &str = "CHANGE-ME";
/// The room in an object's annotations, where `kubectl apply` keeps a copy of it.
const ANNOTATIONS: usize = 256 << 10;
/// The brackets that Kubernetes, shells and templates put around a name.
const BRACKETS: [(&str, &str); 4] = [("$(", ")"), ("${", "}"), ("{{", "}}"), ("$", "")];

/// A likely mistake.
pub struct Mistake {
    pub problem: Problem,
    /// False if the experiment may well be right as it is.
    pub is_sure: bool,
}

impl Mistake {
    fn new(is_sure: bool, field: &str, message: String) -> Self {
        let problem = Problem::new(field, message);
        Self { problem, is_sure }
    }
}

/// The mistakes in an experiment, whose spec is `spec`.
pub fn find(object: &Value, spec: &ExperimentSpec) -> Vec<Mistake> {
    let mut mistakes = in_messages(&object["spec"], spec.consumer.mode);
    mistakes.extend(in_consumer(spec));
    mistakes.extend(thousandths(&object["spec"]));
    mistakes.extend(size(object, spec));
    mistakes
}

/// A name in brackets of any kind.
struct Mention<'a> {
    open: &'static str,
    name: &'a str,
    written: &'a str,
}

impl Mention<'_> {
    /// Whether it has the one form that is expanded.
    fn is_well_formed(&self) -> bool {
        self.written == format!("$({})", self.name)
    }

    fn is_upper_case(&self) -> bool {
        self.name == self.name.to_uppercase()
    }

    fn advice(&self, meant: &str) -> String {
        format!("{} is not replaced: write $({meant})", self.written)
    }
}

/// Those of a text, less the ones that `$$` escapes.
fn mentions(text: &str) -> impl Iterator<Item = Mention<'_>> {
    text.match_indices(['$', '{']).filter_map(move |(at, _)| {
        let (before, rest) = text.split_at(at);
        // This bounds the work for a text that is all brackets.
        let rest = &rest[..rest.floor_char_boundary(80)];
        let (open, close) = *BRACKETS.iter().find(|(open, _)| rest.starts_with(open))?;
        let padding: &[char] = if close.is_empty() {
            &[]
        } else {
            &[' ', '.', '$']
        };
        let inside = rest[open.len()..].trim_start_matches(padding);
        let end = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (name, tail) = inside.split_at(end.unwrap_or(inside.len()));
        let tail = tail.trim_start_matches(padding).strip_prefix(close)?;
        let written = &rest[..rest.len() - tail.len()];
        let is_nested = close.is_empty() && before.ends_with("{{");
        let is_escaped = before.ends_with('$') && open.starts_with('$');
        (!name.is_empty() && !is_escaped && !is_nested).then_some(Mention {
            open,
            name,
            written,
        })
    })
}

/// Every string under `value`, with its field.
fn texts<'a>(field: &str, value: &'a Value) -> Vec<(String, &'a str)> {
    match value {
        Value::String(text) => vec![(field.to_owned(), text.as_str())],
        Value::Array(items) => (items.iter().enumerate())
            .flat_map(|(index, item)| texts(&format!("{field}[{index}]"), item))
            .collect(),
        Value::Object(entries) => (entries.iter())
            .flat_map(|(key, value)| texts(&format!("{field}.{key}"), value))
            .collect(),
        _ => Vec::new(),
    }
}

fn in_messages(spec: &Value, mode: Mode) -> Vec<Mistake> {
    let is_real = |m: &Mention| m.is_well_formed() && MESSAGE_NAMES.contains(&m.name);
    let part = |name: &str| texts(&format!("spec.{name}"), &spec[name]);
    let varies = |name| (part(name).iter()).any(|(_, text)| mentions(text).any(|m| is_real(&m)));
    let (message_varies, effects_vary) = (varies("message"), varies("effects"));
    let is_binary = spec["message"]["bodyBase64"].is_string();
    let guards = matches!(mode, Mode::Idempotent | Mode::CheckThenStore);
    let mut mistakes = Vec::new();
    // A guard drops all messages but the first if they are the same, and a query must agree with them.
    let must_vary = !message_varies && !is_binary && (guards || effects_vary);
    for (name, matters) in [
        ("message", must_vary),
        ("effects", message_varies && !effects_vary),
        ("stubs", false),
    ] {
        for (field, text) in part(name) {
            let mut slipped = mentions(text).filter(|mention| !is_real(mention));
            mistakes.extend(slipped.find_map(|mention| {
                let meant = meant_in_message(&mention)?;
                let is_sure = matters && ["UUID", "ID"].contains(&meant);
                Some(Mistake::new(is_sure, &field, mention.advice(meant)))
            }));
        }
    }
    mistakes
}

fn meant_in_message(mention: &Mention) -> Option<&'static str> {
    let name = mention.name.to_uppercase();
    match MESSAGE_NAMES.into_iter().find(|known| *known == name) {
        // JSON has keys such as `$id` and `$uuid`, and `validate` refuses an unknown `$(NAME)`.
        _ if mention.open == "$" && !mention.is_upper_case() => None,
        _ if mention.is_well_formed() && mention.is_upper_case() => None,
        None if name.contains("UUID") || name == "GUID" => Some("UUID"),
        known => known,
    }
}

/// Where a text of the consumer stands, which decides who else may expand it.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Word,
    Script,
    File,
}

/// The names that Kubernetes or Collider replaces in a text.
struct Scope<'a> {
    known: Vec<&'a str>,
    consumer: &'a Consumer,
}

fn in_consumer(spec: &ExperimentSpec) -> Vec<Mistake> {
    let (consumer, stubs) = (&spec.consumer, &spec.stubs);
    let of_stubs: Vec<_> = stubs.iter().flat_map(Stub::placeholders).collect();
    let of_stubs = of_stubs.iter().map(String::as_str);
    let known = of_stubs.chain(address_names(spec)).collect();
    let mut scope = Scope { known, consumer };
    let mut mistakes = Vec::new();
    for (index, file) in consumer.files.iter().enumerate() {
        let field = format!("spec.consumer.files[{index}].content");
        mistakes.extend(scope.check(&field, &file.content, Place::File));
    }
    for (index, variable) in consumer.env.iter().enumerate() {
        let field = format!("spec.consumer.env[{index}].value");
        let value = variable.value.as_deref().unwrap_or_default();
        mistakes.extend(scope.check(&field, value, Place::Word));
        if value == TO_CHANGE {
            let message = format!("give {} a value for the test", variable.name);
            mistakes.push(Mistake::new(false, &field, message));
        }
        scope.known.push(&variable.name);
    }
    for (list, words) in [
        ("command", &consumer.command),
        ("args", &consumer.args),
        ("migrate", &consumer.migrate),
    ] {
        for (index, word) in words.iter().enumerate() {
            let place = match word.contains(char::is_whitespace) {
                true => Place::Script,
                false => Place::Word,
            };
            mistakes.extend(scope.check(&format!("spec.consumer.{list}[{index}]"), word, place));
        }
    }
    mistakes
}

impl Scope<'_> {
    fn check(&self, field: &str, text: &str, place: Place) -> Option<Mistake> {
        let mistakes = mentions(text).filter_map(|mention| self.judge(&mention, place));
        let (is_sure, message) = mistakes.min_by_key(|(is_sure, _)| !is_sure)?;
        Some(Mistake::new(is_sure, field, message))
    }

    /// What is wrong with it, and whether that is sure.
    fn judge(&self, mention: &Mention, place: Place) -> Option<(bool, String)> {
        let Mention { name, written, .. } = *mention;
        let address = nearest(name, ADDRESS_NAMES.into_iter());
        if !mention.is_well_formed() {
            // Shells and frameworks read `${NAME}` from the environment, where the addresses are.
            let may_be_read = ["${", "$"].contains(&mention.open) && place != Place::Word;
            let meant = address.filter(|meant| !may_be_read && meant.eq_ignore_ascii_case(name))?;
            let advice = mention.advice(meant);
            return Some((false, format!("{advice}, unless the consumer replaces it")));
        }
        if self.known.contains(&name) || (place == Place::File && mention.is_upper_case()) {
            return None;
        }
        let imports = !self.consumer.env_from.is_empty();
        let is_later = (self.consumer.env.iter()).any(|variable| variable.name == name);
        let similar = nearest(name, self.known.iter().copied());
        match address.or(similar.filter(|_| mention.is_upper_case() && !imports)) {
            _ if is_later && place != Place::File => Some((
                false,
                format!("{written} is not replaced, as env sets it only later: move that entry up"),
            )),
            Some(meant) => Some((
                address.is_some() && !imports && place != Place::File,
                format!("{written} is not replaced, as nothing sets it; did you mean $({meant})?"),
            )),
            // In lower case it is a shell's command, such as `$(date)`.
            None if imports || !mention.is_upper_case() => None,
            None => Some((
                false,
                format!(
                    "{written} is not replaced, as nothing sets it: add {name} to consumer.env"
                ),
            )),
        }
    }
}

fn thousandths(spec: &Value) -> impl Iterator<Item = Mistake> {
    let all = texts("spec", spec).into_iter();
    all.filter_map(|(field, text)| {
        let number = text.strip_suffix('m')?.parse::<u16>().ok()?;
        let message = format!("{text} is {number} thousandths of a byte: write {number}Mi");
        let is_memory = field.contains(".resources.") && field.ends_with(".memory");
        is_memory.then(|| Mistake::new(false, &field, message))
    })
}

fn size(object: &Value, spec: &ExperimentSpec) -> Option<Mistake> {
    if let Some(Problem { field, message }) = collider_api::validate_size(spec) {
        return Some(Mistake::new(false, &field, message));
    }
    let json = object["spec"].to_string();
    // kubectl writes each of these in six characters.
    let size = json.len() + 5 * json.matches(['<', '>', '&']).count();
    let how = match size {
        _ if size >= ANNOTATIONS => "more than",
        _ if size >= ANNOTATIONS / 4 * 3 => "close to",
        _ => return None,
    };
    let all = texts("spec", &object["spec"]).into_iter();
    let (field, _) = all.max_by_key(|(_, text)| text.len())?;
    let other_way = match field.starts_with("spec.database") {
        true => ", or move the SQL to database.initSqlFrom",
        false => "",
    };
    let message = format!(
        "makes the experiment {} KiB as JSON, {how} the {} KiB that a plain kubectl apply can \
         store: use kubectl apply --server-side or collider run -f{other_way}",
        size >> 10,
        ANNOTATIONS >> 10
    );
    Some(Mistake::new(false, &field, message))
}
