//! A plain JSON client, which shares no code with the agent.

use http::Request;
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use serde_json::{Value, json};

use crate::pki;
use crate::serve::RUNTIME;

#[derive(Clone)]
pub struct Client {
    pub(crate) http: legacy::Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
    pub url: String,
    token: String,
}

impl Client {
    /// Connects to `url`, but verifies the certificate for `server_name`.
    pub fn new(url: &str, server_name: &str, ca_pem: &str, token: &str) -> Self {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let name = FixedServerNameResolver::new(server_name.to_owned().try_into().unwrap());
        let tls = HttpsConnectorBuilder::new()
            .with_tls_config(pki::trusting(ca_pem))
            .https_or_http();
        let connector = tls.with_server_name_resolver(name).enable_http1().wrap_connector(tcp);
        Self {
            http: legacy::Client::builder(TokioExecutor::new()).build(connector),
            url: url.into(),
            token: token.into(),
        }
    }

    /// The status is 0 if there was no answer. A body that is not JSON comes back as a string.
    pub fn request(&self, method: &str, path: &str, content_type: &str, body: &Value) -> (u16, Value) {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = request
            .header("authorization", format!("Bearer {}", self.token))
            .header("content-type", content_type);
        let request = request
            .body(if body.is_null() {
                Full::default()
            } else {
                body.to_string().into()
            })
            .unwrap();
        let answer = RUNTIME.block_on(async {
            let (head, body) = self.http.request(request).await.ok()?.into_parts();
            let bytes = body.collect().await.ok()?.to_bytes();
            Some((
                head.status.as_u16(),
                serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into()),
            ))
        });
        answer.unwrap_or((0, Value::Null))
    }

    #[track_caller]
    fn expect(&self, method: &str, path: &str, content_type: &str, body: &Value) -> Value {
        let (status, answer) = self.request(method, path, content_type, body);
        assert!((200..300).contains(&status), "{method} {path}: {status} {answer}");
        answer
    }

    pub fn try_get(&self, path: &str) -> (u16, Value) {
        self.request("GET", path, "application/json", &Value::Null)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Option<Value> {
        match self.try_get(path) {
            (200, object) => Some(object),
            (404, _) => None,
            (status, answer) => panic!("GET {path}: {status} {answer}"),
        }
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: &Value) -> Value {
        self.expect("POST", path, "application/json", body)
    }

    /// Creates or updates an object at the path that its own fields give.
    #[track_caller]
    pub fn apply(&self, object: &Value) -> Value {
        let path = format!("{}?fieldManager=stand&force=true", path_of(object));
        self.expect("PATCH", &path, "application/apply-patch+yaml", object)
    }

    #[track_caller]
    pub fn patch(&self, path: &str, patch: &Value) -> Value {
        self.expect(
            "PATCH",
            &format!("{path}?fieldManager=editor"),
            "application/merge-patch+json",
            patch,
        )
    }

    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.expect("DELETE", path, "application/json", &json!({}));
    }
}

pub fn path_of(object: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let metadata = &object["metadata"];
    path(
        &text(&object["apiVersion"]),
        &text(&object["kind"]),
        &text(&metadata["namespace"]),
        &text(&metadata["name"]),
    )
}

pub fn path(api_version: &str, kind: &str, namespace: &str, name: &str) -> String {
    let root = if api_version == "v1" { "api" } else { "apis" };
    let namespace = if namespace.is_empty() {
        String::new()
    } else {
        format!("/namespaces/{namespace}")
    };
    format!("/{root}/{api_version}{namespace}/{}/{name}", plural(kind))
        .trim_end_matches('/')
        .to_owned()
}

pub fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    kind.strip_suffix('y')
        .map_or_else(|| format!("{kind}s"), |stem| format!("{stem}ies"))
}
