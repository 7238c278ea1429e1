//! A plain JSON client, which shares no code with the agent.

use http::Request;
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::{self};
use hyper_util::rt::TokioExecutor;
use rustls::pki_types::ServerName;
use serde_json::{Value, json};

use crate::pki;
use crate::serve::RUNTIME;

const JSON: &str = "application/json";

/// Talks to one server with one bearer token.
#[derive(Clone)]
pub struct Client {
    pub(crate) http: legacy::Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
    /// The server's scheme, address and port.
    pub url: String,
    token: String,
}

impl Client {
    /// Connects to `url`, but verifies the certificate for `server_name`.
    pub fn new(url: &str, server_name: &str, ca_pem: &str, token: &str) -> Self {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let server_name = ServerName::try_from(server_name.to_owned()).unwrap();
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(pki::trusting(ca_pem))
            .https_or_http()
            .with_server_name_resolver(FixedServerNameResolver::new(server_name))
            .enable_http1()
            .wrap_connector(tcp);
        Self {
            http: legacy::Client::builder(TokioExecutor::new()).build(connector),
            url: url.into(),
            token: token.into(),
        }
    }

    /// Sends any request, and returns the answer's status and body. A null `body` sends none.
    ///
    /// The status is 0 if there was no answer. A body that is not JSON comes back as a string.
    pub fn request(&self, method: &str, path: &str, content_type: &str, body: &Value) -> (u16, Value) {
        let body = match body {
            Value::Null => Full::default(),
            _ => Full::from(body.to_string()),
        };
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("authorization", format!("Bearer {}", self.token))
            .header("content-type", content_type)
            .body(body)
            .unwrap();
        RUNTIME.block_on(self.send(request)).unwrap_or((0, Value::Null))
    }

    /// A GET that may fail, answered as in [`Client::request`].
    pub fn try_get(&self, path: &str) -> (u16, Value) {
        self.request("GET", path, JSON, &Value::Null)
    }

    /// Whether a GET of `path` succeeds.
    pub fn can_get(&self, path: &str) -> bool {
        let (status, _) = self.try_get(path);
        status == 200
    }

    /// The object at `path`, or `None` on a 404. Panics on any other failure.
    #[track_caller]
    pub fn get(&self, path: &str) -> Option<Value> {
        match self.try_get(path) {
            (200, object) => Some(object),
            (404, _) => None,
            (status, answer) => panic!("GET {path}: {status} {answer}"),
        }
    }

    /// Posts `body`, and returns the answer. Panics if it is refused.
    #[track_caller]
    pub fn post(&self, path: &str, body: &Value) -> Value {
        self.request_or_panic("POST", path, JSON, body)
    }

    /// Creates or updates an object at the path that its own fields give. Panics if it is refused.
    #[track_caller]
    pub fn apply(&self, object: &Value) -> Value {
        let path = format!("{}?fieldManager=stand&force=true", path_of(object));
        self.request_or_panic("PATCH", &path, "application/apply-patch+yaml", object)
    }

    /// Merges `patch` into an object, under a field manager of its own. Panics if it is refused.
    #[track_caller]
    pub fn patch(&self, path: &str, patch: &Value) -> Value {
        let path = format!("{path}?fieldManager=editor");
        self.request_or_panic("PATCH", &path, "application/merge-patch+json", patch)
    }

    /// As [`Client::patch`], for an object that a controller may have deleted just now.
    #[track_caller]
    pub fn patch_unless_gone(&self, path: &str, patch: &Value) {
        let (status, answer) = self.request("PATCH", path, "application/merge-patch+json", patch);
        assert!(matches!(status, 200 | 404), "PATCH {path}: {status} {answer}");
    }

    /// Deletes an object. Panics if it is refused, or there is none.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.request_or_panic("DELETE", path, JSON, &json!({}));
    }

    #[track_caller]
    fn request_or_panic(&self, method: &str, path: &str, content_type: &str, body: &Value) -> Value {
        let (status, answer) = self.request(method, path, content_type, body);
        assert!((200..300).contains(&status), "{method} {path}: {status} {answer}");
        answer
    }

    async fn send(&self, request: Request<Full<Bytes>>) -> Option<(u16, Value)> {
        let response = self.http.request(request).await.ok()?;
        let status = response.status().as_u16();
        let bytes = response.into_body().collect().await.ok()?.to_bytes();
        let body = match serde_json::from_slice(&bytes) {
            Ok(json) => json,
            Err(_) => Value::from(String::from_utf8_lossy(&bytes)),
        };
        Some((status, body))
    }
}

/// The API path that an object's own fields give.
pub fn path_of(object: &Value) -> String {
    let api_version = text(&object["apiVersion"]);
    let kind = text(&object["kind"]);
    let namespace = text(&object["metadata"]["namespace"]);
    let name = text(&object["metadata"]["name"]);
    path(api_version, kind, namespace, name)
}

/// An object's API path. An empty `namespace` means cluster scope, and an empty `name` the collection.
pub fn path(api_version: &str, kind: &str, namespace: &str, name: &str) -> String {
    let root = if api_version == "v1" { "api" } else { "apis" };
    let mut path = format!("/{root}/{api_version}");
    if !namespace.is_empty() {
        path += &format!("/namespaces/{namespace}");
    }
    path += &format!("/{}", plural(kind));
    if !name.is_empty() {
        path += &format!("/{name}");
    }
    path
}

/// The resource name of a kind, such as `networkpolicies` for `NetworkPolicy`.
pub fn plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    if singular.ends_with("ss") {
        return format!("{singular}es");
    }
    match singular.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None => format!("{singular}s"),
    }
}

/// A JSON string, or nothing where the field is absent.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
