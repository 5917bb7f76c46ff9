//! A certificate authority that lasts for one run.

use std::sync::Arc;

use anyhow::{Context, Result};
use collider_api::ExperimentSpec;
use collider_sandbox::PodNetwork;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

/// It has signed one certificate, for every name and address by which a consumer knows its servers.
/// Its own key is not kept.
#[derive(Clone)]
pub struct Authority {
    /// Its own certificate, for the consumer to trust.
    pub pem: String,
    pub(crate) acceptor: TlsAcceptor,
}

impl Authority {
    /// A new one, unless no link has TLS.
    pub fn of(spec: &ExperimentSpec) -> Result<Option<Self>> {
        let made = spec.has_tls().then(|| Self::certifying(names(spec)));
        made.transpose()
            .context("cannot make the sandbox's certificate")
    }

    fn certifying(names: Vec<String>) -> Result<Self> {
        let mut own = CertificateParams::default();
        own.distinguished_name
            .push(DnType::CommonName, "Collider sandbox authority");
        own.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        own.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let own_key = KeyPair::generate()?;
        let pem = own.self_signed(&own_key)?.pem();

        let mut server = CertificateParams::new(names)?;
        server
            .distinguished_name
            .push(DnType::CommonName, "localhost");
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python refuses a certificate without it.
        server.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let certificate = server.signed_by(&key, &Issuer::new(own, own_key))?;
        #[allow(
            deprecated,
            reason = "a sandbox's traffic needs no post-quantum algorithms"
        )]
        let config = ServerConfig::builder_with_provider(ring::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(
                vec![certificate.into()],
                PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
            )?;
        Ok(Self {
            pem,
            acceptor: Arc::new(config).into(),
        })
    }
}

fn names(spec: &ExperimentSpec) -> Vec<String> {
    let hosts = PodNetwork::of(spec).hosts.into_iter();
    let own = hosts.flat_map(|(ip, names)| names.into_iter().chain([ip.to_string()]));
    let usual = ["localhost", "127.0.0.1", "::1"].map(String::from);
    usual.into_iter().chain(own).collect()
}
