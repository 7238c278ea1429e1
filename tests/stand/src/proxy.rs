//! A loopback proxy between the agent and the apiserver, which injects faults.

use std::sync::{Arc, Mutex};

use http::Request;
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use serde_json::json;

use crate::Server;
use crate::client::Client;
use crate::serve::{Listener, Reply, json_reply};

/// One request that reached the proxy.
#[derive(Clone, Debug)]
pub struct Call {
    /// The HTTP method, in capitals.
    pub method: String,
    /// The path, with its query.
    pub path: String,
    /// The request's body.
    pub body: String,
    /// The status, once there is an answer. It is 0 if the connection was dropped before one came.
    pub status: Option<u16>,
}

impl Call {
    /// Whether this is a write that would be stored, on a path that holds `part`.
    pub fn writes(&self, method: &str, part: &str) -> bool {
        self.method == method && self.path.contains(part) && !self.path.contains("dryRun")
    }

    /// Whether this is the agent's create of a template: an apply with a resourceVersion that no object has.
    pub fn creates_template(&self) -> bool {
        self.writes("PATCH", "talosconfigtemplates") && self.body.contains(r#""resourceVersion":"1""#)
    }

    fn from_request(request: &Request<Bytes>) -> Self {
        Self {
            method: request.method().to_string(),
            path: request.uri().path_and_query().unwrap().to_string(),
            body: String::from_utf8_lossy(request.body()).into_owned(),
            status: None,
        }
    }
}

/// What the proxy does with one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Passes it on, and the answer back.
    None,
    /// Answers with this status, without passing it on.
    Status(u16),
    /// Neither passes it on nor answers.
    Hang,
    /// Drops the connection without passing it on.
    DropBefore,
    /// Passes it on, and drops the connection once it has taken effect.
    LoseReply,
}

/// A running proxy, which stops when it is dropped.
pub struct Proxy {
    listener: Listener,
    relay: Arc<Relay>,
}

impl Proxy {
    /// Starts a proxy to `server`. `rule` sees each request before the apiserver does, and may block.
    pub fn start(server: &Server, rule: impl Fn(&Call) -> Fault + Send + Sync + 'static) -> Self {
        let relay = Arc::new(Relay {
            rule: Box::new(rule),
            // Each request brings its own token.
            upstream: server.client(""),
            calls: Mutex::default(),
        });
        let shared = Arc::clone(&relay);
        let listener = Listener::start(&server.ca, move |request| {
            // A task of its own, so that the request goes through even if its sender is killed.
            let task = tokio::spawn(Arc::clone(&shared).handle(request));
            async { task.await.ok()? }
        });
        Self { listener, relay }
    }

    /// What a kubeconfig names as its server to go through this proxy.
    pub fn url(&self) -> &str {
        &self.listener.url
    }

    /// Every request so far, in the order of arrival.
    pub fn calls(&self) -> Vec<Call> {
        self.relay.calls.lock().unwrap().clone()
    }
}

/// What all the connections of one proxy share.
struct Relay {
    rule: Box<dyn Fn(&Call) -> Fault + Send + Sync>,
    upstream: Client,
    calls: Mutex<Vec<Call>>,
}

impl Relay {
    /// `None` drops the connection.
    async fn handle(self: Arc<Self>, request: Request<Bytes>) -> Option<Reply> {
        let call = Call::from_request(&request);
        let index = self.record(call.clone());

        let relay = Arc::clone(&self);
        let fault = tokio::task::spawn_blocking(move || (relay.rule)(&call)).await.ok()?;
        let reply = match fault {
            Fault::None | Fault::LoseReply => self.forward(request).await,
            Fault::Status(code) => Some(injected_status(code)),
            Fault::Hang => std::future::pending().await,
            Fault::DropBefore => None,
        };

        let status = reply.as_ref().map_or(0, |reply| reply.status().as_u16());
        self.calls.lock().unwrap()[index].status = Some(status);
        if fault == Fault::LoseReply {
            return None;
        }
        reply
    }

    /// Returns the call's place in the list.
    fn record(&self, call: Call) -> usize {
        let mut calls = self.calls.lock().unwrap();
        calls.push(call);
        calls.len() - 1
    }

    async fn forward(&self, request: Request<Bytes>) -> Option<Reply> {
        let mut request = request.map(Full::new);
        let url = format!("{}{}", self.upstream.url, request.uri().path_and_query()?);
        *request.uri_mut() = url.parse().ok()?;
        *request.version_mut() = http::Version::HTTP_11;
        let reply = self.upstream.http.request(request).await.ok()?;
        Some(reply.map(BodyExt::boxed))
    }
}

fn injected_status(code: u16) -> Reply {
    let status = json!({"kind": "Status", "apiVersion": "v1", "code": code, "message": "injected"});
    json_reply(code, &status)
}
