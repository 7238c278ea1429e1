//! Runs a kubeconfig's `exec` credential plugin as kubectl does. What it prints on stdout is never repeated.

use std::io::{self, IsTerminal, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use kube::config::{ExecConfig, ExecInteractiveMode};
use rustls::crypto::KeyProvider;
use serde_json::{Value, json};

use super::client_certificate::{ClientCertificate, Pem};
use super::credential::{Credential, Token};
use super::unusable;
use crate::support::failure::{Failure, Reason};
use crate::support::yaml;

const LONGEST_ANSWER: u64 = 256 * 1024;
/// A plugin has usually ended by the time that its stdout closes.
const EXIT_POLL_INTERVAL: Duration = Duration::from_millis(1);

/// A program that prints an `ExecCredential`.
pub struct Plugin {
    program: String,
    exec: ExecConfig,
    is_interactive: bool,
}

impl Plugin {
    /// Fails if it names no program, or needs a terminal that is not there.
    pub fn new(exec: ExecConfig) -> Result<Self, Failure> {
        let Some(program) = exec.command.clone() else {
            return Err(unusable("its credential plugin has no command"));
        };
        let has_terminal = io::stdin().is_terminal();
        if exec.interactive_mode == Some(ExecInteractiveMode::Always) && !has_terminal {
            let problem = format!("the credential plugin {program} needs a terminal, and stdin is not one");
            return Err(Reason::BadUsage.because(problem, "run from a terminal, or change its interactiveMode"));
        }
        Ok(Self {
            program,
            is_interactive: has_terminal && exec.interactive_mode != Some(ExecInteractiveMode::Never),
            exec,
        })
    }

    /// Runs it once. Dropping the future kills it.
    pub async fn run(&self, keys: &dyn KeyProvider) -> Result<Credential, Failure> {
        let failed = |what: String| unusable(format!("its credential plugin {} {what}", self.program));
        let (status, answer) = self.output().await.map_err(|error| {
            let mut failure = failed(format!("cannot be run: {error}"));
            if let Some(hint) = &self.exec.install_hint {
                failure.advice.fix = hint.split_whitespace().collect::<Vec<_>>().join(" ");
            }
            failure
        })?;
        if !status.success() {
            return Err(failed(format!("failed ({status})")));
        }
        parse_answer(&answer, keys).map_err(|cause| failed(format!("gave no credentials: {cause}")))
    }

    /// The failure for a run that had to be ended.
    pub fn too_slow(&self) -> Failure {
        let problem = format!("the credential plugin {} gave no answer in time", self.program);
        Reason::Unavailable.because(problem, "check that kubectl works with it, or raise --timeout")
    }

    async fn output(&self) -> io::Result<(ExitStatus, Vec<u8>)> {
        let mut child = KilledOnDrop(self.command().spawn()?);
        let stdout = child.0.stdout.take().expect("stdout is piped");
        let read_answer = move || {
            let mut answer = Vec::new();
            stdout.take(LONGEST_ANSWER).read_to_end(&mut answer).map(|_| answer)
        };
        let answer = tokio::task::spawn_blocking(read_answer).await??;
        loop {
            if let Some(status) = child.0.try_wait()? {
                return Ok((status, answer));
            }
            tokio::time::sleep(EXIT_POLL_INTERVAL).await;
        }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(self.exec.args.iter().flatten());
        for variable in self.exec.env.iter().flatten() {
            if let Some(name) = variable.get("name") {
                command.env(name, variable.get("value").map_or("", String::as_str));
            }
        }
        command.env("KUBERNETES_EXEC_INFO", self.request().to_string());
        // stderr stays ours, since that is where a plugin prompts and explains.
        command.stdout(Stdio::piped());
        if !self.is_interactive {
            command.stdin(Stdio::null());
        }
        command
    }

    fn request(&self) -> Value {
        let mut spec = json!({"interactive": self.is_interactive});
        if let Some(cluster) = &self.exec.cluster {
            spec["cluster"] = json!(cluster);
        }
        json!({"kind": "ExecCredential", "apiVersion": self.exec.api_version, "spec": spec})
    }
}

/// No parser's message is passed on, because it could quote the answer.
fn parse_answer(answer: &[u8], keys: &dyn KeyProvider) -> Result<Credential, String> {
    // kubectl takes YAML too.
    let as_yaml = || yaml::parse_documents(str::from_utf8(answer).ok()?).ok()?.pop();
    let answer: Value = serde_json::from_slice(answer).ok().or_else(as_yaml).unwrap_or_default();
    let status = &answer["status"];
    if !status.is_object() {
        return Err("it printed no ExecCredential with a status".to_owned());
    }
    let text = |field: &str| status[field].as_str().filter(|text| !text.is_empty());
    let pem = |field: &str| {
        text(field).map(|text| Pem {
            origin: field.to_owned(),
            bytes: text.into(),
        })
    };

    let token = text("token").map(|token| Token::new(token, "token")).transpose()?;
    let certificate = ClientCertificate::from_parts(pem("clientCertificateData"), pem("clientKeyData"), keys)?;
    if token.is_none() && certificate.is_none() {
        return Err("its status has neither a token nor a client certificate".to_owned());
    }
    let expires = text("expirationTimestamp").map(str::parse).transpose();
    Ok(Credential {
        token,
        certificate,
        expires: expires.map_err(|_| "expirationTimestamp is not an RFC 3339 time")?,
    })
}

/// A plugin that waits for a login must not outlive the run.
struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        if self.0.kill().is_ok() {
            let _ = self.0.wait();
        }
    }
}
