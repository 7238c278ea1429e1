//! Serves `/healthz`, `/readyz` and `/metrics`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use http::{Response, StatusCode};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use prometheus_client::registry::Registry;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use crate::support::failure::{Failure, Reason};

/// A client that stalls must not hold its connection for ever.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
/// Accepting fails while no file can be opened, and must not spin then.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// What the server tells of an agent.
pub trait Served: Send + Sync {
    /// Whether `/readyz` says so.
    fn is_ready(&self) -> bool;
    /// The metrics.
    fn registry(&self) -> &Registry;
}

/// Serves in the background until the process ends. Fails if the address cannot be bound.
pub async fn start(address: SocketAddr, metrics: Arc<dyn Served>) -> Result<(), Failure> {
    let unusable = |error: std::io::Error| {
        Reason::BadUsage.because(
            format!("cannot listen on {address}: {error}"),
            "give --listen a free address",
        )
    };
    let listener = TcpListener::bind(address).await.map_err(unusable)?;
    let bound_address = listener.local_addr().map_err(unusable)?;
    tracing::info!("listening on {bound_address}");
    tokio::spawn(accept(listener, metrics));
    Ok(())
}

async fn accept(listener: TcpListener, metrics: Arc<dyn Served>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                tokio::spawn(serve(stream, Arc::clone(&metrics)));
            }
            Err(_) => sleep(PAUSE_AFTER_ERROR).await,
        }
    }
}

async fn serve(stream: TcpStream, metrics: Arc<dyn Served>) {
    let service = service_fn(|request| std::future::ready(respond(request.uri().path(), &*metrics)));
    let connection = http1::Builder::new()
        .keep_alive(false)
        .serve_connection(TokioIo::new(stream), service);
    // A probe that hangs up early is nothing to log.
    let _ = timeout(CONNECTION_TIMEOUT, connection).await;
}

fn respond(path: &str, metrics: &dyn Served) -> http::Result<Response<String>> {
    match path {
        "/healthz" => plain(StatusCode::OK, "ok"),
        "/readyz" if metrics.is_ready() => plain(StatusCode::OK, "ok"),
        "/readyz" => plain(StatusCode::SERVICE_UNAVAILABLE, "not ready; the log says why"),
        "/metrics" => {
            let mut text = String::new();
            prometheus_client::encoding::text::encode(&mut text, metrics.registry())
                .expect("writing to a String cannot fail");
            response(StatusCode::OK, OPEN_METRICS, text)
        }
        _ => plain(StatusCode::NOT_FOUND, "try /healthz, /readyz or /metrics"),
    }
}

fn plain(status: StatusCode, line: &str) -> http::Result<Response<String>> {
    response(status, "text/plain", format!("{line}\n"))
}

fn response(status: StatusCode, content_type: &str, body: String) -> http::Result<Response<String>> {
    Response::builder()
        .status(status)
        .header(http::header::CONTENT_TYPE, content_type)
        .body(body)
}
