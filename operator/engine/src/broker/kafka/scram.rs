//! Gives the sandbox's user its SCRAM credentials, which Kafka does not take from a file.

use std::num::NonZeroU32;

use anyhow::{Result, ensure};
use collider_api::sandbox::Login;
use kafka_protocol::messages::AlterUserScramCredentialsRequest;
use kafka_protocol::messages::alter_user_scram_credentials_request::ScramCredentialUpsertion;
use ring::pbkdf2::{self, PBKDF2_HMAC_SHA256, PBKDF2_HMAC_SHA512};

use super::control::Control;
use super::socket::name;

/// The fewest that Kafka takes.
const ITERATIONS: NonZeroU32 = NonZeroU32::new(4096).unwrap();

impl Control {
    pub(super) async fn add_scram_user(&self, login: &Login) -> Result<()> {
        // One request may name a user only once.
        for (mechanism, algorithm, len) in
            [(1, PBKDF2_HMAC_SHA256, 32), (2, PBKDF2_HMAC_SHA512, 64)]
        {
            let (salt, mut salted) = (uuid::Uuid::new_v4().into_bytes(), vec![0; len]);
            let password = login.password.as_bytes();
            pbkdf2::derive(algorithm, ITERATIONS, &salt, password, &mut salted);
            let credential = ScramCredentialUpsertion::default()
                .with_name(name(&login.user))
                .with_mechanism(mechanism)
                .with_iterations(ITERATIONS.get() as i32)
                .with_salt(salt.to_vec().into())
                .with_salted_password(salted.into());
            let request =
                AlterUserScramCredentialsRequest::default().with_upsertions(vec![credential]);
            for result in self.sockets().call(0, request).await?.results {
                ensure!(
                    result.error_code == 0,
                    "Kafka refused broker.user: {}",
                    result.error_message.unwrap_or_default()
                );
            }
        }
        Ok(())
    }
}
