//! Pages over plain HTTP, such as health and metrics.

use std::convert::Infallible;
use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use hyper::Request;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::time::timeout;

use crate::listener::LimitedListener;
use crate::response::Response;

/// The most that a request's headers may hold.
pub const MAX_HEADER_BYTES: usize = 64 << 10;
const MAX_CONNECTIONS: usize = 64;

/// Gives each request's path to `answer`, for ever. A connection carries one request, and has `time_limit` for it.
pub async fn serve_plain(
    listener: TcpListener,
    time_limit: Duration,
    answer: impl Fn(&str) -> Response + Send + Sync + 'static,
) {
    let (mut listener, answer) = (LimitedListener::new(listener, MAX_CONNECTIONS), Arc::new(answer));
    loop {
        let (stream, slot) = listener.accept(|| {}).await;
        let answer = answer.clone();
        tokio::spawn(async move {
            let service = service_fn(|request: Request<_>| ready(Ok::<_, Infallible>(answer(request.uri().path()))));
            let mut builder = http1::Builder::new();
            let connection = builder
                .keep_alive(false)
                .max_buf_size(MAX_HEADER_BYTES)
                .serve_connection(TokioIo::new(stream), service);
            slot.displaced.run_until_cancelled(timeout(time_limit, connection)).await;
        });
    }
}
