//! The runtime and the TLS listener that the webhook and the proxy share.

use std::sync::{Arc, LazyLock};

use http::{Request, Response};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::Notify;
use tokio::task::{AbortHandle, JoinSet};
use tokio_rustls::{Accept, TlsAcceptor};

use crate::pki::Identity;

/// Runs all of the stand's networking, behind its blocking interface.
pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// An answer, whose body may be a stream.
pub type Reply = Response<BoxBody<Bytes, hyper::Error>>;

/// An answer with this status and JSON body.
pub fn json_reply(code: u16, body: &serde_json::Value) -> Reply {
    let body = Full::from(body.to_string()).map_err(|never| match never {});
    Response::builder()
        .status(code)
        .header("content-type", "application/json")
        .body(body.boxed())
        .unwrap()
}

/// An HTTPS server on a free loopback port. Dropping this closes the port and its connections.
pub struct Listener {
    /// Its scheme, address and port.
    pub url: String,
    task: AbortHandle,
}

impl Listener {
    /// Serves with a certificate from `ca`. A handler that returns `None` drops the whole connection.
    pub fn start<F>(ca: &Identity, handler: impl Fn(Request<Bytes>) -> F + Clone + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Reply>> + Send + 'static,
    {
        let mut tls = ca.issue(&["127.0.0.1"]).server_config();
        tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        let acceptor = TlsAcceptor::from(Arc::new(tls));
        let socket = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("https://{}", socket.local_addr().unwrap());
        let task = RUNTIME.spawn(async move {
            // The set aborts its connections when this task is aborted.
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = socket.accept().await {
                let _ = stream.set_nodelay(true);
                connections.spawn(serve_connection(acceptor.accept(stream), handler.clone()));
                // Forget those that have ended.
                while connections.try_join_next().is_some() {}
            }
        });
        Self {
            url,
            task: task.abort_handle(),
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn serve_connection<F>(
    handshake: Accept<TcpStream>,
    handler: impl Fn(Request<Bytes>) -> F + Clone + Send + 'static,
) where
    F: Future<Output = Option<Reply>> + Send + 'static,
{
    let Ok(stream) = handshake.await else {
        return;
    };
    let hang_up = Arc::new(Notify::new());
    let hung_up = Arc::clone(&hang_up);
    let service = service_fn(move |request| serve_request(request, handler.clone(), Arc::clone(&hang_up)));
    let http = auto::Builder::new(TokioExecutor::new());
    tokio::select! {
        _ = http.serve_connection(TokioIo::new(stream), service) => {}
        () = hung_up.notified() => {}
    }
}

async fn serve_request<F>(
    request: Request<Incoming>,
    handler: impl Fn(Request<Bytes>) -> F,
    hang_up: Arc<Notify>,
) -> Result<Reply, hyper::Error>
where
    F: Future<Output = Option<Reply>>,
{
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    match handler(Request::from_parts(head, body)).await {
        Some(reply) => Ok(reply),
        None => {
            // An error would reset only this HTTP/2 stream, and leave the connection up.
            hang_up.notify_one();
            std::future::pending().await
        }
    }
}
