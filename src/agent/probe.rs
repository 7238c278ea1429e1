//! Does what a new worker will do, up to its first write: logs in to the apiserver, and greets trustd.

use std::net::IpAddr;
use std::time::Duration;

use kube::Config;
use secrecy::ExposeSecret;
use talos_config::judge::{Join, TrustdBy};
use url::Url;

use crate::agent::permissions::{self, JOINING_NEEDS};
use crate::kube::{Api, ApiError, Deadline, connect, is_about_certificate};
use crate::support::certificate::Certificate;
use crate::support::failure::{Failure, Problem, Reason, Retry};

/// Talos dials this port, and no setting changes it.
pub const TRUSTD_PORT: u16 = 50001;
/// A server that is up answers well within this.
const LONGEST_PROBE: Duration = Duration::from_secs(5);

/// The answer to a review has a few hundred bytes.
const LARGEST_ANSWER: usize = 64 * 1024;

/// What came of dialling one server: what was shown, or what is wrong.
pub type Outcome = Result<String, Problem>;

/// Dials the apiserver and trustd, once each. Stores nothing, and ends by the `deadline`.
pub async fn run(join: &Join, deadline: &Deadline) -> [Outcome; 2] {
    let deadline = deadline.within(LONGEST_PROBE);
    tokio::join!(log_in(join, &deadline), greet_trustd(join, &deadline)).into()
}

/// Fails, as worth trying again, unless both servers answer as a new worker needs.
pub async fn require_passing(join: &Join, deadline: &Deadline) -> Result<(), Failure> {
    let outcomes = Box::pin(run(join, deadline)).await;
    // A probe that the deadline cut short says nothing of the servers.
    if deadline.has_passed().await? {
        return Err(Failure::read_again(Duration::ZERO, "the probe was under way"));
    }
    match outcomes.into_iter().find_map(Result::err) {
        Some(Problem { cause, fix }) => Err(Reason::Waiting
            .because(format!("the rollout is held: {cause}"), fix)
            .retried(Retry::Polling)),
        None => Ok(()),
    }
}

async fn log_in(join: &Join, deadline: &Deadline) -> Outcome {
    let server = Server::at(endpoint(join)?, join.address, "the apiserver");
    let mut config = server.config(&join.kubernetes_cas)?;
    if join.bootstrap_token.expose_secret().is_empty() {
        return Err(server.fault("gets no bootstrap token", "correct the template"));
    }
    // It is sent only inside a TLS connection, whose certificate those CAs have vouched for.
    config.auth_info.token = Some(join.bootstrap_token.clone());
    let api = server.client(config, deadline)?;

    for need in &JOINING_NEEDS {
        match permissions::allows(&api, &need.rule(), "create", None).await {
            Ok(true) => {}
            Ok(false) => {
                let problem = format!("does not let the bootstrap token {}", need.purpose);
                return Err(server.fault(&problem, &need.fix()));
            }
            Err(ApiError::Unauthorized) => {
                let fix = "restore the token's Secret in the tenant, as apply does with bootstrap.tenant";
                return Err(server.fault("does not accept the bootstrap token", fix));
            }
            // Its words start with the request, which is of no interest here.
            Err(error) => {
                let words = error.to_string();
                let cause = words.split_once(": ").map_or(words.as_str(), |(_, cause)| cause);
                return Err(server.unreached(cause, "correct the template's CA, or the control plane's certSANs"));
            }
        }
    }
    let Server { description, .. } = server;
    Ok(format!(
        "{description} lets the bootstrap token ask for a Node's certificate"
    ))
}

async fn greet_trustd(join: &Join, deadline: &Deadline) -> Outcome {
    let mut url = endpoint(join)?;
    url.set_port(Some(TRUSTD_PORT)).expect("an https URL can have a port");
    let mut server = Server::at(url, join.address, "trustd");
    if join.trustd_by == TrustdBy::Address {
        server.name = None;
    }
    let api = server.client(server.config(&join.talos_cas)?, deadline)?;
    match api.shake_hands().await {
        Ok(()) => Ok(format!("{} has a certificate from the Talos CA", server.description)),
        Err(cause) => Err(server.unreached(&cause, "have its certificate reissued, and run apply")),
    }
}

fn endpoint(join: &Join) -> Result<Url, Problem> {
    let endpoint = join.endpoint.clone().filter(|url| url.scheme() == "https");
    let problem = "the template gives no config with an https endpoint, so nothing was dialled";
    endpoint.ok_or_else(|| Problem::new(problem, "correct the template"))
}

/// One server, as a worker dials it.
struct Server {
    /// Has the address in place of the name, where the config gives one.
    url: Url,
    /// What its certificate must cover. `None` for the URL's own host.
    name: Option<String>,
    /// Such as "trustd at 10.96.0.9:50001".
    description: String,
}

impl Server {
    fn at(mut url: Url, address: Option<IpAddr>, role: &str) -> Self {
        let mut name = None;
        if let Some(address) = address {
            name = url.domain().map(str::to_owned);
            url.set_ip_host(address).expect("an https URL can have an address");
        }
        let host = url.host_str().unwrap_or_default();
        let port = url.port_or_known_default().unwrap_or_default();
        let description = format!("{role} at {host}:{port}");
        Self { url, name, description }
    }

    /// Settings that trust these `roots` alone, and use no proxy.
    fn config(&self, roots: &[Certificate]) -> Result<Config, Problem> {
        if roots.is_empty() {
            return Err(self.fault("has no CA in the config", "correct the template"));
        }
        let uri = self.url.as_str().parse();
        let mut config = Config::new(uri.map_err(|_| self.fault("has no usable URL", "correct the template"))?);
        config.root_cert = Some(roots.iter().map(|root| root.der.clone()).collect());
        config.tls_server_name.clone_from(&self.name);
        Ok(config)
    }

    fn client(&self, config: Config, deadline: &Deadline) -> Result<Api, Problem> {
        let unusable = |_| {
            self.fault(
                "cannot be dialled with the config's CA and token",
                "correct the template",
            )
        };
        let transport = connect::transport(config, LARGEST_ANSWER).map_err(unusable)?;
        Ok(Api::new(transport, deadline.clone(), true).once(LONGEST_PROBE))
    }

    fn unreached(&self, cause: &str, fix_of_certificate: &str) -> Problem {
        if is_about_certificate(cause) {
            let problem = format!("shows a certificate that a worker refuses: {cause}");
            return self.fault(&problem, fix_of_certificate);
        }
        let fix = "check that it runs and that this address leads to it, or probe from the workers' network";
        self.fault(&format!("does not answer: {cause}"), fix)
    }

    fn fault(&self, problem: &str, fix: &str) -> Problem {
        Problem::new(format!("{} {problem}", self.description), fix)
    }
}
