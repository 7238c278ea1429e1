//! Builds and runs the agent's command line against a site.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::*;

/// The `--timeout` of a run that is meant to reach it. A busy machine still gets to the wait well before.
pub const SHORT_TIMEOUT: Duration = Duration::from_secs(6);

/// The ConfigMap that [`RunAgent::follower`] reads.
pub const POOL_CONFIG_MAP: &str = "pool-file";

/// The binary, with nothing of this machine's environment, at the most talkative log level.
pub fn binary() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_talos-reconcile"));
    command.env_clear().env("RUST_LOG", "trace").env("HOME", "/nonexistent");
    command
}

/// One invocation, on the pool `md0` of the cluster `demo` unless its values say otherwise.
pub struct Invocation<'a> {
    site: &'a Site<'a>,
    /// For what the methods do not cover, such as the environment.
    pub command: Command,
    /// The file that holds the test's values.
    pub pool_file: PathBuf,
}

impl Invocation<'_> {
    /// Adds arguments, which spaces separate.
    pub fn args(mut self, args: &str) -> Self {
        self.command.args(args.split(' '));
        self
    }

    /// Asks for the report as JSON.
    pub fn json(self) -> Self {
        self.args("-o json")
    }

    /// Sends every request through `proxy`.
    pub fn via(self, proxy: &Proxy) -> Self {
        let site = self.site;
        self.connect(proxy.url(), &site.token)
    }

    /// Runs under this service account, in place of the one that may do anything.
    pub fn by_account(self, account: &str) -> Self {
        let site = self.site;
        self.connect(&site.admin.url, &site.token_for(account))
    }

    /// Runs with a kubeconfig of its own, for this server and token.
    pub fn connect(mut self, url: &str, token: &str) -> Self {
        let path = self.pool_file.with_extension("kubeconfig");
        std::fs::write(&path, self.site.kubeconfig(url, token)).unwrap();
        self.command.env("KUBECONFIG", path);
        self
    }

    /// Starts the agent and returns at once.
    pub fn start(mut self) -> Running {
        Running::start(&mut self.command)
    }

    /// Runs to the end. Panics if a secret was printed, or if a JSON `apply` stored a config that Talos refuses.
    #[track_caller]
    pub fn run(self) -> Finished {
        let site = self.site;
        let is_apply = self.command.get_args().next().unwrap() == "apply";

        let finished = keeps_secrets(site, self.start().finish());
        if is_apply && let Some(template) = template_written(site, &finished) {
            validate(data_of(&template));
        }
        finished
    }
}

/// The stored template, if the run's JSON report says that it changed anything.
fn template_written(site: &Site, finished: &Finished) -> Option<Value> {
    let report: Value = serde_json::from_str(&finished.stdout).ok()?;
    if report["dryRun"] != false || report["action"] == "unchanged" || report["action"] == "failed" {
        return None;
    }
    site.get(KIND, report["template"].text())
}

/// Runs the agent on a site. `values` is a pool file, which is merged over `cluster: demo` and `pool: md0`.
pub trait RunAgent {
    /// Prepares a subcommand, which may come with flags.
    fn agent(&self, command: &str, values: &str) -> Invocation<'_>;

    /// Stores a pool file in [`POOL_CONFIG_MAP`], or changes the one there.
    fn store_pool_file(&self, values: &str);

    /// Prepares a subcommand that reads its pool file from [`POOL_CONFIG_MAP`].
    fn follower(&self, command: &str) -> Invocation<'_>;

    /// Runs `apply -o json`.
    #[track_caller]
    fn apply(&self, values: &str) -> Finished {
        self.agent("apply", values).json().run()
    }

    /// Runs `apply -o json` under this service account.
    #[track_caller]
    fn apply_as(&self, account: &str, values: &str) -> Finished {
        self.agent("apply", values).by_account(account).json().run()
    }

    /// Starts `apply -o json`, for a test that acts while the agent waits.
    fn start_apply(&self, values: &str) -> Running {
        self.agent("apply", values).json().start()
    }

    /// Prepares an `apply` that gives up after [`SHORT_TIMEOUT`].
    fn short_apply(&self, values: &str) -> Invocation<'_> {
        self.agent(&format!("apply --timeout {}s", SHORT_TIMEOUT.as_secs()), values)
    }

    /// Prepares `apply --dry-run`.
    fn dry_run(&self, values: &str) -> Invocation<'_> {
        self.agent("apply --dry-run", values)
    }

    /// Runs `check`, with its report as text.
    #[track_caller]
    fn check(&self, values: &str) -> Finished {
        self.agent("check", values).run()
    }

    /// Runs `render`, whose output holds secrets by design.
    fn render(&self, flags: &str, values: &str) -> Finished {
        self.agent(&format!("render {flags}"), values).start().finish()
    }
}

impl RunAgent for Site<'_> {
    fn agent(&self, words: &str, values: &str) -> Invocation<'_> {
        let base_file = write_pool_file(self, "cluster: demo\npool: md0\n");
        let pool_file = write_pool_file(self, values);

        let mut invocation = invocation(self, words, pool_file.clone());
        invocation.command.arg("-f").arg(base_file);
        invocation.command.arg("-f").arg(pool_file);
        invocation
    }

    fn store_pool_file(&self, values: &str) {
        let data = json!({"pool": "md0", "pool.yaml": format!("cluster: demo\n{values}")});
        self.put("ConfigMap", POOL_CONFIG_MAP, json!({"data": data}));
    }

    fn follower(&self, words: &str) -> Invocation<'_> {
        let unread_file = write_pool_file(self, "");
        invocation(self, words, unread_file).args(&format!("--config-map {POOL_CONFIG_MAP}"))
    }
}

fn invocation<'a>(site: &'a Site<'a>, words: &str, pool_file: PathBuf) -> Invocation<'a> {
    let mut command = binary();
    command.args(words.split_whitespace());
    command.env("KUBECONFIG", site.folder.join("kubeconfig"));
    // A broken test should fail, and not wait ten minutes.
    if words == "apply" {
        command.args(["--timeout", "90s"]);
    }
    Invocation {
        site,
        command,
        pool_file,
    }
}

/// Each file has a new name, since several agents may run on one site at once.
fn write_pool_file(site: &Site, text: &str) -> PathBuf {
    let file = tempfile::NamedTempFile::with_suffix_in(".yaml", &site.folder).unwrap();
    let path = file.into_temp_path().keep().unwrap();
    std::fs::write(&path, text).unwrap();
    path
}

/// Runs the agent with these words and no pool file, under the site's own account. Panics if a secret was printed.
#[track_caller]
pub fn run_without_file(site: &Site, words: &str) -> Finished {
    let mut command = binary();
    command.args(words.split_whitespace());
    command.env("KUBECONFIG", site.folder.join("kubeconfig"));
    keeps_secrets(site, run(&mut command))
}

/// Stores a pool file as our chart does.
pub fn put_pool_file(site: &Site, pool: &str, values: &str) {
    let labels = json!({
        "app.kubernetes.io/name": "talos-reconcile",
        "cluster.x-k8s.io/cluster-name": RELEASE,
        "talos-reconcile/pool": pool,
    });
    let data = json!({"pool": encode(pool), "pool.yaml": encode(&format!("cluster: demo\n{values}"))});
    site.put(
        "Secret",
        &format!("{pool}-agent"),
        json!({"metadata": {"labels": labels}, "data": data}),
    );
}

/// As [`run_without_file`], with a terminal of 80 columns for stdout and stderr.
#[track_caller]
pub fn on_terminal(site: &Site, words: &str) -> Finished {
    let command = format!("{} {words}", env!("CARGO_BIN_EXE_talos-reconcile"));
    keeps_secrets(site, run(&mut terminal(site, 80, &command)))
}

/// A shell that runs `commands` on a terminal, in the site's folder and with its kubeconfig.
pub fn terminal(site: &Site, columns: usize, commands: &str) -> Command {
    let mut script = Command::new("script");
    // Without -onlcr, each line would end in a carriage return too.
    let commands = format!("stty cols {columns} rows 50 -onlcr\n{commands}");
    script.args(["--quiet", "--return", "--command", &commands, "/dev/null"]);
    script.current_dir(&site.folder);
    script
        .env("SHELL", "/bin/bash")
        .env("NO_COLOR", "1")
        .env_remove("RUST_LOG");
    script.env("KUBECONFIG", site.folder.join("kubeconfig"));
    script
}
