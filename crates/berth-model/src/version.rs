//! A cluster's version of Kubernetes.

use std::fmt;
use std::str::FromStr;

use crate::Name;

/// The version of an API server. Versions are ordered by their numbers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// The 1 of 1.34.
    pub major: u32,
    /// The 34 of 1.34.
    pub minor: u32,
    /// The 3 of 1.34.3, if it is given.
    pub patch: Option<u32>,
    /// As the server spells it, with its vendor's suffix.
    text: Name,
}

/// Text that does not start with two numbers.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a version such as 1.34 or v1.34.3")]
pub struct InvalidVersion;

impl FromStr for Version {
    type Err = InvalidVersion;

    fn from_str(text: &str) -> Result<Self, InvalidVersion> {
        let mut parts = text.strip_prefix('v').unwrap_or(text).split(['.', '-', '+']);
        let mut number = || parts.next().and_then(|part| part.parse().ok()).ok_or(InvalidVersion);
        Ok(Self { major: number()?, minor: number()?, patch: number().ok(), text: text.into() })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_vendors_spelling_is_read() {
        for text in ["1.33", "v1.33.4", "v1.33.4-eks-e386d34", "v1.33.4-gke.1134000", "v1.33.4+rke2r1", "1.33+"] {
            let version: Version = text.parse().unwrap();
            assert_eq!((version.major, version.minor, version.to_string().as_str()), (1, 33, text));
        }
        for text in ["", "1", "v", "latest", "1.x"] {
            assert_eq!(text.parse::<Version>(), Err(InvalidVersion), "{text}");
        }
    }
}
