//! The runs that the campaign disturbs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::*;

/// The template that [`Flow::Prune`] supersedes.
pub const SUPERSEDED: &str = "kubernetes-demo-md0-old";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    Create,
    Replace,
    Wake,
    Rollout,
    Upgrade,
    Prune,
    Bootstrap,
    Restart,
}

pub const FLOWS: [Flow; 8] = [
    Flow::Create,
    Flow::Replace,
    Flow::Wake,
    Flow::Rollout,
    Flow::Upgrade,
    Flow::Prune,
    Flow::Bootstrap,
    Flow::Restart,
];

/// A run behind a proxy, which disturbs one of its requests.
pub struct Disturbed {
    pub agent: Running,
    pub proxy: Proxy,
    /// The request, once it has been disturbed.
    pub call: Arc<OnceLock<Call>>,
}

impl Flow {
    /// The pool file. Each has the certSANs written too.
    pub fn values(self) -> &'static str {
        match self {
            Self::Create | Self::Replace | Self::Wake | Self::Upgrade | Self::Restart => ALL_SANS,
            Self::Rollout => "{certSANs: always, rollout: onChange}",
            Self::Prune => "{certSANs: always, template: {prune: true}}",
            Self::Bootstrap => "{certSANs: always, bootstrap: {pki: true, tenant: true}}",
        }
    }

    /// Whether the pool has a template before the run.
    pub fn replaces(self) -> bool {
        matches!(self, Self::Replace | Self::Rollout | Self::Upgrade | Self::Restart)
    }

    /// A site where the next `apply` takes this flow, and where somebody else has edited all that it writes.
    pub fn prepare(self, stand: &Stand) -> Site<'_> {
        let site = stand.site();
        site.set_cert_sans(&[FOREIGN_SAN]);
        add_foreign_metadata(&site, CONTROL_PLANE, RELEASE);
        if self.replaces() {
            site.agent("apply", "").start().finish().exits(0);
            add_foreign_metadata(&site, KIND, TEMPLATE);
            site.move_address();
        }
        if self == Self::Prune {
            let values = format!("template: {{name: {SUPERSEDED}}}");
            site.agent("apply", &values).start().finish().exits(0);
        }
        if self == Self::Bootstrap {
            site.delete_talos_pki();
        }
        if matches!(self, Self::Wake | Self::Rollout | Self::Upgrade | Self::Prune) {
            site.put_deployment(TEMPLATE);
        }
        if self == Self::Restart {
            site.patch(
                "Secret",
                TALOS_SECRETS,
                json!({"stringData": {"token": "r0tate.new0talos0token0"}}),
            );
        }
        if self == Self::Upgrade {
            site.set_deployment_version("v1.35.9");
        }
        site
    }

    /// Whether this flow disturbs `call`. The later flows leave out what the first two cover.
    fn covers(self, call: &Call) -> bool {
        let path = call.path.as_str();
        let is_listing = path.contains("limit=");
        match self {
            Self::Create | Self::Replace => true,
            Self::Wake | Self::Rollout | Self::Upgrade => path.contains("machinedeployments"),
            Self::Restart => call.body.contains("podAdditionalMetadata"),
            Self::Prune => is_listing || call.method == "DELETE",
            Self::Bootstrap => {
                call.writes("PATCH", "secrets") || path.contains("bootstrap-token") || path.contains("/role")
            }
        }
    }

    /// The requests that can be disturbed, in the order of a run that is not.
    pub fn requests(self) -> &'static [Call] {
        static REQUESTS: [OnceLock<Vec<Call>>; FLOWS.len()] = [const { OnceLock::new() }; FLOWS.len()];
        REQUESTS[self as usize].get_or_init(|| {
            // The first run makes the tenant's Role, which the sites share.
            if self == Self::Bootstrap {
                self.undisturbed_requests();
            }
            until("a run that did not have to wait", || self.undisturbed_requests())
        })
    }

    /// `None` if a busy machine made the run read again, which a later one need not.
    fn undisturbed_requests(self) -> Option<Vec<Call>> {
        let site = self.prepare(&STAND);
        let mut run = self.start_with(&site, |_| false, |_| Fault::None);
        let log = run.agent.finish().exits(0).stderr;
        let mut calls = run.proxy.calls();
        calls.retain(|call| self.covers(call));
        (!log.contains("too long ago") && !log.contains("retrying")).then_some(calls)
    }

    /// Starts `apply`, and has `disturb` decide the fate of one of [`Flow::requests`], given the process ID.
    pub fn start(
        self,
        site: &Site,
        request: usize,
        disturb: impl Fn(u32) -> Fault + Send + Sync + 'static,
    ) -> Disturbed {
        // Found by what it asks, since a busy machine can make the run read more often.
        let requests = self.requests();
        let wanted = purpose(&requests[request]);
        let earlier = requests[..request]
            .iter()
            .filter(|call| purpose(call) == wanted)
            .count();
        let arrivals = AtomicUsize::new(0);
        let is_it = move |call: &Call| purpose(call) == wanted && arrivals.fetch_add(1, Ordering::SeqCst) == earlier;
        self.start_with(site, is_it, disturb)
    }

    fn start_with(
        self,
        site: &Site,
        is_it: impl Fn(&Call) -> bool + Send + Sync + 'static,
        disturb: impl Fn(u32) -> Fault + Send + Sync + 'static,
    ) -> Disturbed {
        let disturbed_call = Arc::new(OnceLock::new());
        let recorded = Arc::clone(&disturbed_call);
        let pid = Arc::new(OnceLock::new());
        let pid_for_rule = Arc::clone(&pid);
        let proxy = Proxy::start(&site.stand.server, move |call| {
            if !is_it(call) {
                return Fault::None;
            }
            let fault = disturb(*pid_for_rule.wait());
            recorded.set(call.clone()).unwrap();
            fault
        });
        // The stand doubles as the tenant, behind the same proxy.
        let kubeconfig = site.kubeconfig(proxy.url(), &site.token);
        site.put_secret("kubernetes-demo-admin-kubeconfig", &[("super-admin.svc", &kubeconfig)]);

        let agent = site.agent("apply", self.values()).json().via(&proxy).start();
        pid.set(agent.pid()).unwrap();
        Disturbed {
            agent,
            proxy,
            call: disturbed_call,
        }
    }

    /// Asserts that what this flow is for has happened.
    #[track_caller]
    pub fn assert_done(self, site: &Site) {
        assert_eq!(site.address_in_config(), site.address());
        match self {
            Self::Create | Self::Replace => {}
            Self::Wake => {
                let deployment = site.object("MachineDeployment", TEMPLATE);
                assert!(deployment["metadata"]["annotations"]["talos-reconcile/woken-at"].is_string());
            }
            Self::Rollout => {
                let generation = &site.object("MachineDeployment", TEMPLATE)["metadata"]["generation"];
                assert_eq!(generation, 2, "exactly one trigger");
            }
            Self::Upgrade => {
                let metadata = &site.object("MachineDeployment", TEMPLATE)["metadata"];
                assert_eq!(metadata["generation"], 3, "the new version, and exactly one trigger");
                assert_eq!(metadata["annotations"]["talos-reconcile/old-kubelet"], Value::Null);
            }
            Self::Restart => assert!(site.pod_annotations()["talos-reconcile/trustd"].is_string()),
            Self::Prune => assert_eq!(site.get(KIND, SUPERSEDED), None),
            Self::Bootstrap => {
                let config = site.config();
                let (id, _) = config["cluster"]["token"].text().split_once('.').unwrap();
                let path = format!("/api/v1/namespaces/kube-system/secrets/bootstrap-token-{id}");
                assert!(site.admin.can_get(&path));
                assert_eq!(site.secret(TRUSTD, "ca.crt"), decode(&config["machine"]["ca"]["crt"]));
            }
        }
    }
}

/// What a request asks, without the parts that differ from site to site.
fn purpose(call: &Call) -> (String, String, bool, bool) {
    let steps = call.path.split('/').filter(|step| !step.starts_with("tenant-"));
    let path = steps.collect::<Vec<_>>().join("/");
    let before_token = path.split("bootstrap-token-").next().unwrap();
    let hands_back = call.body.contains("managedFields");
    (
        call.method.clone(),
        before_token.to_owned(),
        call.creates_template(),
        hands_back,
    )
}
