//! Client certificates that an API server of the lab accepts.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, SigningKey};

use crate::tls::Certificate;

const SEQUENCE: u8 = 0x30;
const BIT_STRING: u8 = 0x03;
/// The field that makes a certificate one of version 3.
const VERSION_3: &[u8] = b"\xa0\x03\x02\x01\x02";

/// The authority for an API server's `--client-ca-file`. Its certificates are those of an administrator.
pub struct ClientAuthority(CertifiedIssuer<'static, KeyPair>);

impl ClientAuthority {
    /// A new one.
    pub fn new() -> Result<Self> {
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Ok(Self(CertifiedIssuer::self_signed(parameters, KeyPair::generate()?)?))
    }

    /// Its certificate, in PEM form.
    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// A certificate that expires after `lifetime`.
    pub fn issue(&self, lifetime: Duration) -> Result<Certificate> {
        let (certificate, key) = self.sign(lifetime)?;
        Ok(Certificate { certificate: certificate.pem(), key: key.serialize_pem() })
    }

    /// The same in X.509 version 1, which rcgen cannot write: the version field is cut out, and the rest signed again.
    pub fn issue_version_1(&self, lifetime: Duration) -> Result<Certificate> {
        let (certificate, key) = self.sign(lifetime)?;
        let (parts, _) = decode(certificate.der())?;
        let (fields, rest) = decode(parts)?;
        let algorithm = encode(SEQUENCE, decode(rest)?.0)?;
        let signed = encode(SEQUENCE, fields.strip_prefix(VERSION_3).context("the certificate has no version")?)?;
        let signature = encode(BIT_STRING, &[&[0], &self.0.key().sign(&signed)?[..]].concat())?;
        let der = encode(SEQUENCE, &[signed, algorithm, signature].concat())?;
        Ok(Certificate { certificate: pem::encode(&pem::Pem::new("CERTIFICATE", der)), key: key.serialize_pem() })
    }

    fn sign(&self, lifetime: Duration) -> Result<(rcgen::Certificate, KeyPair)> {
        let (mut parameters, key) = (CertificateParams::default(), KeyPair::generate()?);
        parameters.distinguished_name.push(DnType::CommonName, "operator");
        parameters.distinguished_name.push(DnType::OrganizationName, "system:masters");
        parameters.not_after = (SystemTime::now() + lifetime).into();
        Ok((parameters.signed_by(&key, &self.0)?, key))
    }
}

/// What the first DER value holds, and what follows it.
fn decode(der: &[u8]) -> Result<(&[u8], &[u8])> {
    let (length, rest) = match der {
        [_, 0x82, high, low, rest @ ..] => (u16::from_be_bytes([*high, *low]), rest),
        [_, 0x81, length, rest @ ..] | [_, length, rest @ ..] => (u16::from(*length), rest),
        _ => bail!("the DER value has no length"),
    };
    rest.split_at_checked(length.into()).context("the DER value is cut off")
}

fn encode(tag: u8, contents: &[u8]) -> Result<Vec<u8>> {
    let head = match u16::try_from(contents.len())?.to_be_bytes() {
        [0, length @ ..0x80] => vec![tag, length],
        [0, length] => vec![tag, 0x81, length],
        [high, low] => vec![tag, 0x82, high, low],
    };
    Ok([&head, contents].concat())
}
