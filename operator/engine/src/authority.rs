//! A certificate authority that lasts for one run.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result};
use collider_api::ExperimentSpec;
use collider_api::sandbox::{AUTHORITY_PATH, JAVA_STORE_PASSWORD, JAVA_STORE_PATH};
use collider_sandbox::PodNetwork;
use parking_lot::Mutex;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::{self, CryptoProvider};
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::server::{ClientHello, ResolvesServerCert};
use tokio_rustls::rustls::sign::CertifiedKey;

/// How many certificates are kept for another handshake.
const KEPT: usize = 256;

/// It certifies any host that a consumer asks for. Its key never leaves this process.
#[derive(Clone)]
pub struct Authority(Arc<Signer>);

struct Signer {
    own: rcgen::Certificate,
    issuer: Issuer<'static, KeyPair>,
    /// That of every server.
    key: KeyPair,
    provider: Arc<CryptoProvider>,
    /// Every name and address by which a consumer knows what the spec lists.
    listed: Vec<String>,
    signed: Mutex<HashMap<String, Arc<CertifiedKey>>>,
}

/// Certifies the name that a client sends, or else this one.
struct Certifier(Arc<Signer>, String);

impl Authority {
    /// A new one.
    pub fn new(spec: &ExperimentSpec) -> Result<Self> {
        let signer = Signer::new(spec).context("cannot make the sandbox's certificate")?;
        Ok(Self(Arc::new(signer)))
    }

    /// The files in which a consumer is given its certificate, by their paths in a container.
    pub fn files(&self) -> [(&'static str, Vec<u8>); 2] {
        let own = &self.0.own;
        [
            (AUTHORITY_PATH, own.pem().into()),
            (JAVA_STORE_PATH, java_store(own.der())),
        ]
    }

    /// For a server that is known as `host`, and takes these application protocols.
    pub(crate) fn acceptor(&self, host: &str, protocols: &[&str]) -> Option<TlsAcceptor> {
        let config = ServerConfig::builder_with_provider(self.0.provider.clone());
        let config = config.with_safe_default_protocol_versions().ok()?;
        let certifier = Arc::new(Certifier(self.0.clone(), host.into()));
        let mut config = config.with_no_client_auth().with_cert_resolver(certifier);
        config.alpn_protocols = protocols.iter().map(|one| one.as_bytes().into()).collect();
        Some(Arc::new(config).into())
    }
}

impl Signer {
    fn new(spec: &ExperimentSpec) -> Result<Self> {
        let mut own = CertificateParams::default();
        (own.distinguished_name).push(DnType::CommonName, "Collider sandbox authority");
        own.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        own.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let own_key = KeyPair::generate()?;
        let hosts = PodNetwork::of(spec).hosts.into_iter();
        let listed = hosts.flat_map(|(ip, names)| names.into_iter().chain([ip.to_string()]));
        Ok(Self {
            own: own.self_signed(&own_key)?,
            issuer: Issuer::new(own, own_key),
            key: KeyPair::generate()?,
            #[allow(
                deprecated,
                reason = "a sandbox's traffic needs no post-quantum algorithms"
            )]
            provider: crypto::ring::default_provider().into(),
            listed: listed
                .chain(["localhost", "127.0.0.1", "::1"].map(String::from))
                .collect(),
            signed: Mutex::default(),
        })
    }

    fn sign(&self, host: &str) -> Result<CertifiedKey> {
        let mut server = CertificateParams::new([&[host.to_owned()], &self.listed[..]].concat())?;
        server
            .distinguished_name
            .push(DnType::CommonName, "localhost");
        server.serial_number = Some(uuid::Uuid::new_v4().as_u64_pair().0.into());
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python refuses a certificate without it.
        server.use_authority_key_identifier_extension = true;
        let chain = vec![server.signed_by(&self.key, &self.issuer)?.into()];
        let key = PrivatePkcs8KeyDer::from(self.key.serialize_der());
        Ok(CertifiedKey::from_der(chain, key.into(), &self.provider)?)
    }
}

impl ResolvesServerCert for Certifier {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let (host, mut signed) = (hello.server_name().unwrap_or(&self.1), self.0.signed.lock());
        if let Some(known) = signed.get(host) {
            return Some(known.clone());
        }
        let new = Arc::new(self.0.sign(host).ok()?);
        if signed.len() < KEPT {
            signed.insert(host.into(), new.clone());
        }
        Some(new)
    }
}

impl fmt::Debug for Certifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.1)
    }
}

/// A JKS file that trusts one certificate. Java reads no PEM as its trust store.
fn java_store(certificate: &[u8]) -> Vec<u8> {
    let length = (certificate.len() as u32).to_be_bytes();
    // The format and its version; one entry, which is a trusted certificate; its alias, date and type.
    let head =
        b"\xfe\xed\xfe\xed\0\0\0\x02\0\0\0\x01\0\0\0\x02\0\x08collider\0\0\0\0\0\0\0\0\0\x05X.509";
    let store = [&head[..], &length, certificate].concat();
    let password = Vec::from_iter(
        JAVA_STORE_PASSWORD
            .encode_utf16()
            .flat_map(u16::to_be_bytes),
    );
    let keyed = [&password[..], b"Mighty Aphrodite", &store].concat();
    [
        &store[..],
        digest(&SHA1_FOR_LEGACY_USE_ONLY, &keyed).as_ref(),
    ]
    .concat()
}
