//! Runs the agent as a user would.
//!
//! `Invocation::run` and `run_intercepted` search the output for secrets. `Invocation::run` and `offline` have
//! talosctl validate the config. A process from `Invocation::start` gets neither unless its test asks.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

pub use serde_json::{Value, json};
pub use stand::agent::{Finished, Running, run, signal};
pub use stand::pki::{Identity, decode, encode};
pub use stand::proxy::{Call, Fault, Proxy};
pub use stand::webhook::{CABPT, POLICY, Verdict};
pub use stand::{Crds, RELEASE, Site, Stand, TEMPLATE, TOKENS, eventually, programs, until};

pub static STAND: LazyLock<Stand> = LazyLock::new(|| Stand::start(Crds::default()));
pub static NEXT_STAND: LazyLock<Stand> = LazyLock::new(|| {
    Stand::start(Crds {
        next: true,
        published: None,
    })
});

pub const KIND: &str = "TalosConfigTemplate";
pub const CONTROL_PLANE: &str = "KamajiControlPlane";
pub const TALOS_CA: &str = "kubernetes-demo-talos-ca";
pub const KUBERNETES_CA: &str = "kubernetes-demo-ca";
pub const TALOS_SECRETS: &str = "kubernetes-demo-talos-secrets";
pub const TRUSTD: &str = "kubernetes-demo-talos-tls-cert";
/// Any pool setting that changes the config.
pub const CHANGED: &str = "installDisk: /dev/sdb";
pub const PASSWORD: &str = "registry-password-0f-the-stand";

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn shared(path: &str) -> PathBuf {
    Path::new(&std::env::var("TALOS_RECONCILE_SHARED").expect("TALOS_RECONCILE_SHARED names a folder")).join(path)
}

/// The binary, with nothing of this machine's environment, at the most talkative log level.
pub fn binary() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_talos-reconcile"));
    command.env_clear().env("RUST_LOG", "trace").env("HOME", "/nonexistent");
    command
}

pub fn parse(text: &str) -> Value {
    serde_saphyr::from_str_with_options(text, serde_saphyr::options! { strict_booleans: true }).unwrap()
}

pub fn data_of(template: &Value) -> &str {
    template["spec"]["template"]["spec"]["data"].as_str().unwrap()
}

pub fn scratch(text: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

/// Merges the patches as CABPT would, has Talos validate the result, and returns its documents.
pub fn talos_reads(template: &Value) -> Vec<Value> {
    let (config, merged) = (scratch(data_of(template)), scratch(""));
    let patches = template["spec"]["template"]["spec"]["strategicPatches"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    let texts = patches
        .iter()
        .map(|patch| patch.as_str().unwrap())
        .chain(["machine: {type: worker}"]);
    let patches: Vec<_> = texts.map(scratch).collect();
    let mut patch = programs::command("talosctl");
    patch
        .args(["machineconfig", "patch"])
        .arg(config.path())
        .arg("--output")
        .arg(merged.path());
    run(patch.args(patches.iter().map(|file| format!("--patch=@{}", file.path().display())))).exits(0);
    let merged = std::fs::read_to_string(&merged).unwrap();
    validate(&merged);
    serde_saphyr::from_multiple_with_options(&merged, serde_saphyr::options! { strict_booleans: true }).unwrap()
}

pub fn validate(config: &str) {
    static VALID: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
    if !VALID.lock().unwrap().contains(config) {
        let file = scratch(config);
        run(programs::command("talosctl")
            .args(["validate", "-m", "cloud", "--strict", "-c"])
            .arg(file.path()))
        .exits(0);
        VALID.lock().unwrap().insert(config.to_owned());
    }
}

#[track_caller]
pub fn keeps_secrets(site: &Site, mut finished: Finished) -> Finished {
    let keys = [&site.talos_ca.key, &site.kubernetes_ca.key].map(|key| key.lines().nth(2).unwrap());
    let tokens = TOKENS.map(|(_, value)| value.rsplit('.').next().unwrap());
    for secret in tokens.into_iter().chain(keys).chain([PASSWORD, &site.token]) {
        finished = finished.omits(secret).omits(&encode(secret));
    }
    TOKENS
        .iter()
        .fold(finished, |finished, (_, value)| finished.omits(&encode(value)))
        .omits("this is a bug")
}

/// One invocation, on the pool `md0` of the cluster `demo` unless `values` says otherwise.
pub struct Invocation<'a> {
    site: &'a Site<'a>,
    pub command: Command,
    pub pool_file: PathBuf,
}

impl Invocation<'_> {
    pub fn args(mut self, args: &str) -> Self {
        self.command.args(args.split(' '));
        self
    }

    pub fn json(self) -> Self {
        self.args("-o json")
    }

    pub fn via(self, proxy: &Proxy) -> Self {
        let token = self.site.token.clone();
        self.connect(proxy.url(), &token)
    }

    pub fn by_account(self, account: &str) -> Self {
        let (url, token) = (self.site.admin.url.clone(), self.site.token_for(account));
        self.connect(&url, &token)
    }

    pub fn connect(mut self, url: &str, token: &str) -> Self {
        let path = self.pool_file.with_extension("kubeconfig");
        std::fs::write(&path, self.site.kubeconfig(url, token)).unwrap();
        self.command.env("KUBECONFIG", path);
        self
    }

    pub fn start(mut self) -> Running {
        Running::start(&mut self.command)
    }

    #[track_caller]
    pub fn run(self) -> Finished {
        let (site, is_apply) = (self.site, self.command.get_args().next().unwrap() == "apply");
        let finished = keeps_secrets(site, self.start().finish());
        if is_apply && let Ok(report) = serde_json::from_str::<Value>(&finished.stdout) {
            let wrote = report["dryRun"] == false && report["action"] != "unchanged" && report["action"] != "failed";
            let stored = wrote
                .then(|| site.get(KIND, report["template"].as_str().unwrap()))
                .flatten();
            stored.iter().for_each(|template| validate(data_of(template)));
        }
        finished
    }
}

pub trait SiteExt {
    fn agent(&self, command: &str, values: &str) -> Invocation<'_>;
    fn apply(&self, values: &str) -> Finished;
    fn template(&self) -> Value;
    fn uid(&self) -> Value;
    fn config(&self) -> Value;
    fn cert_sans(&self) -> Vec<String>;
    fn host(&self) -> String;
    /// The writes that `work` caused, Events aside.
    fn writes_of(&self, work: impl FnOnce()) -> Vec<String>;
    /// An account with the rules that `permissions` lists, after `edit`.
    fn account(&self, name: &str, flags: &str, values: &str, edit: impl Fn(&mut Value));
    fn await_rule(&self, account: &str, rule: &Value);
    /// Stores the template as kubectl in the shell Job would have: commented, unlabelled, under another manager.
    fn shell_template(&self, edit: impl FnOnce(&mut Value)) -> Value;
}

impl SiteExt for Site<'_> {
    fn agent(&self, name: &str, values: &str) -> Invocation<'_> {
        let base = self.folder.join("base.yaml");
        if !base.exists() {
            scratch("cluster: demo\npool: md0\n").persist(&base).map(drop).unwrap();
        }
        let (_, pool_file) = tempfile::Builder::new()
            .prefix("pool")
            .suffix(".yaml")
            .tempfile_in(&self.folder)
            .unwrap()
            .keep()
            .unwrap();
        std::fs::write(&pool_file, values).unwrap();
        let mut command = binary();
        command
            .args(name.split(' '))
            .arg("-f")
            .arg(base)
            .arg("-f")
            .arg(&pool_file)
            .env("KUBECONFIG", self.folder.join("kubeconfig"));
        // A broken test should fail, and not wait ten minutes.
        if name == "apply" {
            command.args(["--timeout", "90s"]);
        }
        Invocation {
            site: self,
            command,
            pool_file,
        }
    }

    #[track_caller]
    fn apply(&self, values: &str) -> Finished {
        self.agent("apply", values).json().run()
    }

    #[track_caller]
    fn template(&self) -> Value {
        self.get(KIND, TEMPLATE).expect("the template exists")
    }

    #[track_caller]
    fn uid(&self) -> Value {
        self.template()["metadata"]["uid"].clone()
    }

    fn config(&self) -> Value {
        parse(data_of(&self.template()))
    }

    fn cert_sans(&self) -> Vec<String> {
        serde_json::from_value(self.get(CONTROL_PLANE, RELEASE).unwrap()["spec"]["network"]["certSANs"].clone())
            .unwrap_or_default()
    }

    fn host(&self) -> String {
        format!("{RELEASE}.{}.svc", self.namespace)
    }

    fn writes_of(&self, work: impl FnOnce()) -> Vec<String> {
        let before = self.writes().len();
        work();
        self.writes()
            .split_off(before)
            .into_iter()
            .filter(|write| write != "event")
            .collect()
    }

    fn account(&self, name: &str, flags: &str, values: &str, edit: impl Fn(&mut Value)) {
        self.put("ServiceAccount", name, json!({}));
        let rules = self
            .agent(format!("permissions {flags}").trim(), values)
            .json()
            .run()
            .exits(0)
            .json();
        let mut granted = Vec::new();
        for (index, mut rule) in rules.as_array().unwrap().iter().cloned().enumerate() {
            edit(&mut rule);
            if rule["verbs"] == json!([]) {
                continue;
            }
            granted.push(rule.clone());
            let namespace = rule.as_object_mut().unwrap().remove("namespace").unwrap();
            let (kind, role) = (
                if namespace.is_null() { "ClusterRole" } else { "Role" },
                format!("{}-{name}-{index}", self.namespace),
            );
            let head = |kind: &str| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": {"name": role, "namespace": namespace}});
            let (mut definition, mut binding) = (head(kind), head(&format!("{kind}Binding")));
            definition["rules"] = json!([rule]);
            binding["roleRef"] = json!({"kind": kind, "name": role});
            binding["subjects"] = json!([{"kind": "ServiceAccount", "name": name, "namespace": self.namespace}]);
            self.admin.apply(&definition);
            self.admin.apply(&binding);
        }
        granted.iter().for_each(|rule| self.await_rule(name, rule));
    }

    fn await_rule(&self, account: &str, rule: &Value) {
        let resource = rule["resources"][0].as_str().unwrap();
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let review = json!({"spec": {"user": self.user(account), "resourceAttributes": {
            "namespace": rule["namespace"], "verb": rule["verbs"][0], "group": rule["apiGroups"][0],
            "resource": resource, "subresource": subresource, "name": rule["resourceNames"][0],
        }}});
        eventually("RBAC", || {
            self.admin
                .post("/apis/authorization.k8s.io/v1/subjectaccessreviews", &review)["status"]["allowed"]
                == true
        });
    }

    fn shell_template(&self, edit: impl FnOnce(&mut Value)) -> Value {
        let mut template = self.agent("render", "").json().start().finish().exits(0).json();
        let mut config = parse(data_of(&template));
        config.sort_all_objects();
        let respelled =
            serde_saphyr::to_string_with_options(&config, serde_saphyr::ser_options! { indent_step: 4 }).unwrap();
        template["spec"]["template"]["spec"]["data"] = format!("# written by a heredoc\n{respelled}").into();
        template["metadata"]["labels"] = json!({});
        edit(&mut template);
        template["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
            template.to_string().into();
        self.admin.post(
            &format!("{}?fieldManager=kubectl-client-side-apply", self.path(KIND, "")),
            &template,
        )
    }
}

/// An `edit` for [`SiteExt::account`] that takes one verb away.
pub fn without(verb: &'static str, resource: &'static str, name: &'static str) -> impl Fn(&mut Value) {
    move |rule| {
        if rule["resources"][0] == resource && rule["resourceNames"][0].as_str().unwrap_or_default() == name {
            rule["verbs"].as_array_mut().unwrap().retain(|granted| granted != verb);
        }
    }
}

/// Runs `invocation` through a proxy whose rule may signal the agent.
pub fn run_intercepted(
    site: &Site,
    invocation: Invocation,
    rule: impl Fn(&Call, u32) -> Fault + Send + Sync + 'static,
) -> (Finished, Proxy) {
    let pid = std::sync::Arc::new(std::sync::OnceLock::new());
    let shared = pid.clone();
    let proxy = Proxy::start(&site.stand.server, move |call| rule(call, *shared.wait()));
    let mut agent = invocation.via(&proxy).start();
    pid.set(agent.pid()).unwrap();
    let finished = keeps_secrets(site, agent.finish());
    (finished, proxy)
}

/// True the first time that it is asked.
pub fn once() -> impl Fn() -> bool + Send + Sync {
    let used = std::sync::atomic::AtomicBool::new(false);
    move || !used.swap(true, std::sync::atomic::Ordering::SeqCst)
}

/// `render --objects` on the fixtures, with `values` over a minimal pool.
pub fn offline(values: &str, args: &[&str]) -> Finished {
    let mut command = binary();
    let file = scratch(values);
    command
        .args(["render", "-f"])
        .arg(project("examples/minimal.yaml"))
        .arg("-f")
        .arg(file.path());
    let finished = run(command
        .arg("--objects")
        .arg(project("tests/fixtures/objects.yaml"))
        .args(args));
    if finished.code == Some(0) {
        let printed = parse(&finished.stdout);
        validate(if printed["kind"] == KIND {
            data_of(&printed)
        } else {
            &finished.stdout
        });
    }
    finished
}

#[track_caller]
pub fn rendered(values: &str) -> Value {
    offline(values, &["-o", "json"]).exits(0).json()
}

#[track_caller]
pub fn machine(values: &str) -> Value {
    parse(data_of(&rendered(values)))["machine"].take()
}

/// A rule for [`run_intercepted`] that kills the agent before a request takes effect.
pub fn kill_at(is_moment: fn(&Call) -> bool) -> impl Fn(&Call, u32) -> Fault {
    move |call, pid| {
        if !is_moment(call) {
            return Fault::None;
        }
        signal(pid, "KILL");
        Fault::DropBefore
    }
}
