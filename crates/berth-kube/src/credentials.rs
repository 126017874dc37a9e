//! What a user shows to the API server, and for how long it holds.

use std::time::Duration;

use jiff::Timestamp;

use crate::kubeconfig::{Access, User};
use crate::plugin;

/// As in client-go. The kubelet replaces a service account's token long before it expires.
const TOKEN_FILE_LIFETIME: Duration = Duration::from_mins(1);

pub(crate) struct Credentials {
    pub token: Option<String>,
    /// In PEM form, as is its key.
    pub certificate: Option<Vec<u8>>,
    pub key: Option<Vec<u8>>,
    /// When to get them again, if they have not been refused before.
    pub expiry: Option<Timestamp>,
}

impl Credentials {
    /// Reads the user's files, or runs its plugin, and blocks meanwhile.
    pub fn get(access: &Access) -> Result<Self, String> {
        let user = &access.user;
        let (token, certificate) = (user.current_token()?, user.certificate()?);
        let is_identified = token.is_some() || certificate.is_some() || user.username.is_some();
        if let Some(plugin) = &user.exec
            && !is_identified
        {
            let status = plugin::run(plugin, &access.cluster)?;
            return Ok(Self {
                token: status.token,
                certificate: status.client_certificate_data,
                key: status.client_key_data,
                expiry: status.expiration_timestamp,
            });
        }
        let key = if certificate.is_some() { user.key()? } else { None };
        let expiry = if user.token_file.is_some() { Some(Timestamp::now() + TOKEN_FILE_LIFETIME) } else { None };
        Ok(Self { token, certificate, key, expiry })
    }

    /// Whether getting them again can give others.
    pub fn are_renewable(user: &User) -> bool {
        user.exec.is_some() || user.token_file.is_some() || user.client_certificate.is_some()
    }

    pub fn have_expired(&self) -> bool {
        self.expiry.is_some_and(|expiry| expiry <= Timestamp::now())
    }
}
