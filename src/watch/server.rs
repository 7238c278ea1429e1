//! Serves `/healthz`, `/readyz` and `/metrics`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response, StatusCode};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use super::Metrics;
use crate::failure::{Failure, Reason};

/// A client that stalls must not hold its connection for ever.
const CONNECTION_LIMIT: Duration = Duration::from_secs(10);

pub async fn start(address: SocketAddr, metrics: Arc<Metrics>) -> Result<(), Failure> {
    let unusable = |error: std::io::Error| {
        Reason::BadUsage.because(
            format!("cannot listen on {address}: {error}"),
            "give --listen a free address",
        )
    };
    let listener = TcpListener::bind(address).await.map_err(unusable)?;
    tracing::info!("listening on {}", listener.local_addr().map_err(unusable)?);
    tokio::spawn(async move {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let metrics = Arc::clone(&metrics);
            let service = hyper::service::service_fn(move |request| std::future::ready(respond(&request, &metrics)));
            let connection = http1::Builder::new()
                .keep_alive(false)
                .serve_connection(TokioIo::new(stream), service);
            tokio::spawn(tokio::time::timeout(CONNECTION_LIMIT, connection));
        }
    });
    Ok(())
}

fn respond(request: &Request<Incoming>, metrics: &Metrics) -> http::Result<Response<String>> {
    let plain = |status: StatusCode, text: &str| (status, "text/plain", format!("{text}\n"));
    let (status, content_type, body) = match request.uri().path() {
        "/healthz" => plain(StatusCode::OK, "ok"),
        "/readyz" if metrics.is_ready() => plain(StatusCode::OK, "ok"),
        "/readyz" => plain(
            StatusCode::SERVICE_UNAVAILABLE,
            "the pool is not reconciled; the log says why",
        ),
        "/metrics" => (
            StatusCode::OK,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
            metrics.encode(),
        ),
        _ => plain(StatusCode::NOT_FOUND, "try /healthz, /readyz or /metrics"),
    };
    Response::builder()
        .status(status)
        .header(http::header::CONTENT_TYPE, content_type)
        .body(body)
}
