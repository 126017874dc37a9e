//! A serving certificate with the authority that signed it.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use berth_kube::StoredSecret;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::RootCertStore;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};

use super::tls::{PROVIDER, server_config};

/// The keys of a TLS Secret.
const KEYS: [&str; 3] = ["ca.crt", "tls.crt", "tls.key"];
/// A certificate is valid from this long ago, for an API server whose clock is behind.
const CLOCK_SKEW: Duration = Duration::from_hours(1);

/// All in PEM form. Each has an authority of its own, whose key signs once and is never stored.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Identity {
    pub authority: Vec<u8>,
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

impl Identity {
    pub fn issue(names: &[String], now: SystemTime, lifetime: Duration) -> Result<Self, rcgen::Error> {
        let parameters = |names: &[String], common_name: String| {
            let mut parameters = CertificateParams::new(names)?;
            parameters.distinguished_name.push(DnType::CommonName, common_name);
            (parameters.not_before, parameters.not_after) = ((now - CLOCK_SKEW).into(), (now + lifetime).into());
            Ok::<_, rcgen::Error>(parameters)
        };
        // Two authorities share a bundle during a renewal, and their names tell them apart.
        let serial = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let mut authority = parameters(&[], format!("berth webhook CA {serial}"))?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let (mut leaf, key) = (parameters(names, "berth webhook".into())?, KeyPair::generate()?);
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let certificate = leaf.signed_by(&key, &authority)?.pem().into();
        Ok(Self { authority: authority.pem().into(), certificate, key: key.serialize_pem().into() })
    }

    pub fn stored_in(secret: &StoredSecret) -> Option<Self> {
        let [authority, certificate, key] = KEYS.map(|key| secret.data.get(key).cloned());
        Some(Self { authority: authority?, certificate: certificate?, key: key? })
    }

    pub fn entries(&self) -> [(&str, &[u8]); 3] {
        [(KEYS[0], &self.authority), (KEYS[1], &self.certificate), (KEYS[2], &self.key)]
    }

    /// Whether a client that trusts the authority would accept it for every name at that time.
    pub fn is_valid(&self, names: &[String], time: SystemTime) -> bool {
        server_config(&self.certificate, &self.key).is_ok() && names.iter().all(|name| self.verify(name, time).is_ok())
    }

    fn verify(&self, name: &str, time: SystemTime) -> Result<(), Box<dyn Error>> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(&self.authority)?)?;
        let verifier = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), PROVIDER.clone()).build()?;
        let leaf = CertificateDer::from_pem_slice(&self.certificate)?;
        let time = UnixTime::since_unix_epoch(time.duration_since(UNIX_EPOCH)?);
        verifier.verify_server_cert(&leaf, &[], &ServerName::try_from(name)?, &[], time)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_valid_only_for_its_names_key_and_time() {
        let (names, now, day) =
            (["berth.a.svc".to_owned(), "127.0.0.1".into()], SystemTime::now(), Duration::from_hours(24));
        let [identity, other] = [(); 2].map(|()| Identity::issue(&names, now, 3 * day).unwrap());
        assert!(identity.is_valid(&names, now + 2 * day));
        assert!(!identity.is_valid(&names, now + 4 * day));
        assert!(!identity.is_valid(&["berth.b.svc".into()], now));
        assert!(!Identity { key: other.key, ..identity.clone() }.is_valid(&names, now));
        assert!(!Identity { authority: other.authority, ..identity }.is_valid(&names, now));
    }
}
