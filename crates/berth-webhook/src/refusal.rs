//! Why the server turns a request or a connection away.

use hyper::StatusCode;

/// Each is a value of the metrics' label `reason`.
#[derive(Clone, Copy)]
pub enum Refusal {
    Malformed,
    TooLarge,
    Stalled,
    Overloaded,
    TooManyConnections,
    Handshake,
}

impl Refusal {
    pub const ALL: [Self; 6] =
        [Self::Malformed, Self::TooLarge, Self::Stalled, Self::Overloaded, Self::TooManyConnections, Self::Handshake];

    pub fn name(self) -> &'static str {
        match self {
            Self::Malformed => "malformed",
            Self::TooLarge => "too_large",
            Self::Stalled => "stalled",
            Self::Overloaded => "overloaded",
            Self::TooManyConnections => "too_many_connections",
            Self::Handshake => "handshake",
        }
    }

    pub fn status(self) -> StatusCode {
        match self {
            Self::Malformed | Self::Handshake => StatusCode::BAD_REQUEST,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Stalled => StatusCode::REQUEST_TIMEOUT,
            Self::Overloaded | Self::TooManyConnections => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}
