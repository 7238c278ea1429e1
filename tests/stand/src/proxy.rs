//! A loopback proxy between the agent and the apiserver, which injects faults.

use std::sync::{Arc, Mutex};

use http::Request;
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use serde_json::json;

use crate::Server;
use crate::client::Client;
use crate::serve::{Listener, Reply, json_reply};

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    /// With its query.
    pub path: String,
    pub body: String,
    /// The apiserver's status, once it has answered.
    pub status: Option<u16>,
}

impl Call {
    /// Whether this is a write that would be stored, on a path that holds `part`.
    pub fn writes(&self, method: &str, part: &str) -> bool {
        self.method == method && self.path.contains(part) && !self.path.contains("dryRun")
    }

    pub fn creates_template(&self) -> bool {
        self.writes("PATCH", "talosconfigtemplates") && self.body.contains(r#""resourceVersion":"1""#)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    None,
    Status(u16),
    Hang,
    DropBefore,
    LoseReply,
}

pub struct Proxy {
    listener: Listener,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Proxy {
    /// `rule` sees each request before the apiserver does, and may block.
    pub fn start(server: &Server, rule: impl Fn(&Call) -> Fault + Send + Sync + 'static) -> Self {
        let (rule, calls, upstream) = (Arc::new(rule), Arc::<Mutex<Vec<Call>>>::default(), server.client(""));
        let log = Arc::clone(&calls);
        let listener = Listener::start(&server.ca, move |request: Request<Bytes>| {
            let (rule, log, upstream) = (Arc::clone(&rule), Arc::clone(&log), upstream.clone());
            let call = Call {
                method: request.method().to_string(),
                path: request.uri().path_and_query().unwrap().to_string(),
                body: String::from_utf8_lossy(request.body()).into_owned(),
                status: None,
            };
            // A task of its own, so that the request goes through even if its sender is killed.
            let relayed = tokio::spawn(async move {
                let index = {
                    let mut log = log.lock().unwrap();
                    log.push(call.clone());
                    log.len() - 1
                };
                let fault = tokio::task::spawn_blocking(move || rule(&call)).await.ok()?;
                let reply = relay(&upstream, request, fault).await;
                log.lock().unwrap()[index].status = Some(reply.as_ref().map_or(0, |reply| reply.status().as_u16()));
                reply.filter(|_| fault != Fault::LoseReply)
            });
            async { relayed.await.ok().flatten() }
        });
        Self { listener, calls }
    }

    pub fn url(&self) -> &str {
        &self.listener.url
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

async fn relay(upstream: &Client, request: Request<Bytes>, fault: Fault) -> Option<Reply> {
    match fault {
        Fault::Status(code) => Some(json_reply(
            code,
            &json!({"kind": "Status", "apiVersion": "v1", "code": code, "message": "injected"}),
        )),
        Fault::Hang => std::future::pending().await,
        Fault::DropBefore => None,
        Fault::None | Fault::LoseReply => {
            let (mut head, body) = request.into_parts();
            head.uri = format!("{}{}", upstream.url, head.uri.path_and_query()?).parse().ok()?;
            head.version = http::Version::HTTP_11;
            let reply = upstream
                .http
                .request(Request::from_parts(head, Full::new(body)))
                .await
                .ok()?;
            Some(reply.map(BodyExt::boxed))
        }
    }
}
