//! The runtime and the TLS listener that the webhook and the proxy share.

use std::sync::{Arc, LazyLock};

use http::{Request, Response};
use http_body_util::{BodyExt, Full, combinators::BoxBody};
use hyper::body::Bytes;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::runtime::Runtime;
use tokio::sync::Notify;
use tokio::task::{AbortHandle, JoinSet};

use crate::pki::Identity;

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub type Reply = Response<BoxBody<Bytes, hyper::Error>>;

pub fn json_reply(code: u16, body: &serde_json::Value) -> Reply {
    let body = Full::from(body.to_string()).map_err(|never| match never {}).boxed();
    Response::builder()
        .status(code)
        .header("content-type", "application/json")
        .body(body)
        .unwrap()
}

pub struct Listener {
    pub url: String,
    task: AbortHandle,
}

impl Listener {
    /// A handler that returns `None` drops the whole connection.
    pub fn start<F>(ca: &Identity, handle: impl Fn(Request<Bytes>) -> F + Clone + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Reply>> + Send + 'static,
    {
        let mut tls = ca.issue(&["127.0.0.1"]).server_config();
        tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(tls));
        let socket = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("https://{}", socket.local_addr().unwrap());
        let accept = async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = socket.accept().await {
                let _ = stream.set_nodelay(true);
                while connections.try_join_next().is_some() {}
                connections.spawn(serve(acceptor.accept(stream), handle.clone()));
            }
        };
        Self {
            url,
            task: RUNTIME.spawn(accept).abort_handle(),
        }
    }
}

async fn serve<F>(
    handshake: tokio_rustls::Accept<tokio::net::TcpStream>,
    handle: impl Fn(Request<Bytes>) -> F + Clone + Send + 'static,
) where
    F: Future<Output = Option<Reply>> + Send + 'static,
{
    let Ok(stream) = handshake.await else { return };
    let (hang_up, builder) = (
        Arc::new(Notify::new()),
        hyper_util::server::conn::auto::Builder::new(TokioExecutor::new()),
    );
    let hung_up = Arc::clone(&hang_up);
    let service = hyper::service::service_fn(move |request: Request<hyper::body::Incoming>| {
        let (handle, hang_up) = (handle.clone(), Arc::clone(&hang_up));
        async move {
            let (head, body) = request.into_parts();
            let request = Request::from_parts(head, body.collect().await?.to_bytes());
            let Some(reply) = handle(request).await else {
                hang_up.notify_one();
                return std::future::pending().await;
            };
            Ok::<Reply, hyper::Error>(reply)
        }
    });
    tokio::select! {
        _ = builder.serve_connection(TokioIo::new(stream), service) => {}
        () = hung_up.notified() => {}
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
    }
}
