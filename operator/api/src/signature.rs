//! `spec.broker.signature`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::schema::names;

names! {
    /// Whose way of signing a webhook to follow.
    SignatureScheme {
        /// In the header `Stripe-Signature`.
        Stripe = "Stripe",
        /// In `webhook-id`, `webhook-timestamp` and `webhook-signature`, as Svix does too.
        StandardWebhooks = "StandardWebhooks",
        /// In `X-Hub-Signature-256`.
        GitHub = "GitHub",
    }
}

/// How each delivery over HTTP is signed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Signature {
    /// `Stripe`, `StandardWebhooks` or `GitHub`.
    pub scheme: SignatureScheme,
    /// The secret that the consumer is given too. It guards only the sandbox: never put a real one here.
    #[schemars(length(min = 1, max = 1024))]
    pub secret: String,
}

impl Signature {
    /// The key of the HMAC, unless the secret does not have the scheme's form.
    pub fn key(&self) -> Option<Vec<u8>> {
        match self.scheme {
            SignatureScheme::StandardWebhooks => STANDARD
                .decode(self.secret.trim_start_matches("whsec_"))
                .ok(),
            SignatureScheme::Stripe | SignatureScheme::GitHub => Some(self.secret.clone().into()),
        }
    }
}
