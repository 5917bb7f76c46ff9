//! An `ErrorResponse`.

use super::message::take_string;
use crate::sql::limits::LONGEST_ERROR;
use crate::sql::{FIX_LOGIN, FIX_NAME, FIX_POOLS};
use crate::text_start;

pub(super) struct Failure {
    /// The SQLSTATE.
    pub code: String,
    /// The primary message. The detail, which holds rows, is left out.
    pub message: Option<String>,
    /// Whether the connection ends with it.
    pub fatal: bool,
}

impl Failure {
    pub fn read(mut body: &[u8]) -> Self {
        let mut failure = Self {
            code: "XX000".into(),
            message: None,
            fatal: false,
        };
        while let Some((field, value)) = take_string(&mut body).split_first() {
            match field {
                b'C' => failure.code = text_start(value, 5),
                b'M' => failure.message = Some(text_start(value, LONGEST_ERROR)),
                b'S' | b'V' => failure.fatal |= value == b"FATAL" || value == b"PANIC",
                _ => {}
            }
        }
        // In a data exception, what stands in quotes is a value. Elsewhere it is a name.
        if failure.code.starts_with("22") {
            failure.message = failure.message.as_deref().map(without_value);
        }
        failure
    }

    /// Why the client was not let in, and what to change, if that is what this says.
    pub fn refusal(&self) -> Option<String> {
        let fix = match self.code.as_str() {
            "28000" | "28P01" => FIX_LOGIN,
            "3D000" => FIX_NAME,
            "53300" => FIX_POOLS,
            _ => return None,
        };
        let why = self.message.as_ref().unwrap_or(&self.code);
        Some(format!("PostgreSQL refused its login ({why}): {fix}"))
    }
}

fn without_value(message: &str) -> String {
    match message.split_once('"') {
        Some((before, rest)) => {
            let after = rest.rsplit_once('"').map_or("", |(_, after)| after);
            format!("{before}?{after}")
        }
        None => message.to_owned(),
    }
}
