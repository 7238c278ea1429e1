//! The command line.

mod common;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
pub use common::{Common, Connection, Given};
use common::{NAMING_A_POOL, NAMING_ONE_POOL, pool_file_or, positive_duration};
use talos_config::text::syntax;

use crate::support::logging::LogFormat;

const EXIT_CODES: &str = "Exit codes:
  0  done
  1  the apiserver kept failing, or check or status found a fault
  2  bad flags or a bad pool file
  3  --dry-run --exit-code: something would change
  4  timed out waiting for an input, or for the probe
  5  refused, as for a missing permission or an unusable input";

/// The whole command line.
#[derive(Parser)]
#[command(version, about, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How to write the log on stderr; RUST_LOG sets the level
    #[allow(clippy::doc_markdown, reason = "--help would print the backticks")]
    #[arg(
        long,
        global = true,
        value_enum,
        default_value_t,
        value_name = "FORMAT",
        display_order = 100
    )]
    pub log_format: LogFormat,
}

/// What to do. Each variant's comment is its line in `--help`.
#[derive(Subcommand)]
pub enum Command {
    /// Reconcile a pool once, or preview what that would change
    #[command(help_template = page("apply", "[OPTIONS] [NAME]", &[
        "-f pool.yaml",
        "kubernetes-demo-md0 -n tenant-demo",
        "--dry-run -A",
    ]))]
    Apply(ApplyArgs),
    /// Print the template or the machineconfig, with its secrets unmasked
    #[command(help_template = page("render", "[OPTIONS] [NAME]", &[
        "-f pool.yaml -o merged",
        "-f pool.yaml --objects objects.yaml",
    ]))]
    Render(RenderArgs),
    /// Find out, without writing, why a pool's workers cannot join
    #[command(help_template = page("check", "[OPTIONS] [NAME]", &[
        "kubernetes-demo-md0 -n tenant-demo",
        "-f pool.yaml --probe",
    ]))]
    Check(CheckArgs),
    /// Say of every Talos pool whether it can scale, and if not, why
    #[command(help_template = page("status", "[OPTIONS]", &["-A", "-n tenant-demo --strict"]))]
    Status(StatusArgs),
    /// Keep a pool reconciled, or every labelled one
    #[command(help_template = page("watch", "[OPTIONS]", &["-f pool.yaml --listen 127.0.0.1:8080", "-A --max-rollouts 5"]))]
    Watch(WatchArgs),
    /// Write a short-lived login for talosctl on a pool's workers
    #[command(help_template = page("talosconfig", "[OPTIONS] [NAME]", &[
        "kubernetes-demo-md0 -n tenant-demo",
        "-f pool.yaml --roles os:admin --ttl 15m",
    ]))]
    Talosconfig(TalosconfigArgs),
    /// Destroy a tenant's CSI volumes, before its cluster is deleted
    #[command(help_template = page("release-volumes", "[OPTIONS]", &[
        "-f pool.yaml --dry-run",
        "-f pool.yaml --confirm kubernetes-demo",
    ]))]
    ReleaseVolumes(ReleaseVolumesArgs),
    /// List the RBAC rules that a pool needs
    #[command(help_template = page("permissions", "[OPTIONS]", &["-f pool.yaml", "--fleet -o json"]))]
    Permissions(PermissionsArgs),
    /// Print the pool file's JSON Schema
    #[command(help_template = page("schema", "", &["> pool.schema.json"]))]
    Schema,
    /// Print shell completions
    #[command(help_template = page("completions", "<SHELL>", &["bash > /etc/bash_completion.d/talos-reconcile"]))]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

/// A command's help. Its examples stand in the template, which clap does not wrap, so that they can be copied.
fn page(command: &str, arguments: &str, examples: &[&str]) -> String {
    let start = format!("{} {command}", env!("CARGO_PKG_NAME"));
    let usage = format!("{start} {arguments}");
    let examples: Vec<String> = examples
        .iter()
        .map(|example| format!("  {start} {example}\n"))
        .collect();
    format!(
        "{{about}}\n\n{{usage-heading}}\n  {}\n\nExamples:\n{}\n{{all-args}}",
        usage.trim_end(),
        examples.concat()
    )
}

/// How a result is printed on stdout.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Output {
    #[default]
    Text,
    Json,
}

/// The flags of `apply`.
#[derive(Args)]
#[command(group(pool_file_or(&["name", "all_namespaces", "all", "namespace"])))]
#[allow(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct ApplyArgs {
    /// In place of a pool file, a MachineDeployment whose pool file is in the cluster
    #[arg(value_parser = syntax::object_name, conflicts_with_all = NAMING_ONE_POOL)]
    pub name: Option<String>,
    /// With --dry-run, preview every pool; -n alone previews those of one namespace
    #[arg(short = 'A', long, requires = "dry_run", conflicts_with_all = NAMING_ONE_POOL, conflicts_with_all = ["name", "namespace"])]
    pub all_namespaces: bool,
    /// With --dry-run, preview every pool of one namespace, also beside --file
    #[arg(long, requires = "dry_run", conflicts_with_all = NAMING_ONE_POOL, conflicts_with_all = ["name", "all_namespaces"])]
    pub all: bool,
    #[command(flatten)]
    pub common: Common,
    /// Show what would change, checked by the server, and store nothing
    #[arg(long)]
    pub dry_run: bool,
    /// With --dry-run, exit 3 if something would change
    #[arg(long, requires = "dry_run")]
    pub exit_code: bool,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    pub output: Output,
    /// Where to leave the outcome [default in a Pod: /dev/termination-log]
    #[arg(long, value_name = "FILE")]
    pub termination_log: Option<PathBuf>,
}

/// What `render` prints.
#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Rendering {
    #[default]
    Template,
    Machineconfig,
    Merged,
    Json,
}

/// The flags of `render`.
#[derive(Args)]
#[command(group(pool_file_or(&["name"])))]
pub struct RenderArgs {
    /// In place of a pool file, a MachineDeployment that is labelled, or whose pool file our chart has stored
    #[arg(value_parser = syntax::object_name, conflicts_with_all = NAMING_ONE_POOL)]
    pub name: Option<String>,
    #[command(flatten)]
    pub common: Common,
    /// The output of `kubectl get -o yaml` or `-o json`, to render without a cluster
    #[arg(long, value_name = "FILE", conflicts_with_all = ["name", "secret", "config_map"])]
    pub objects: Vec<PathBuf>,
    /// What to print; merged is the machineconfig with its patches, and json the template as JSON
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    pub output: Rendering,
}

/// The flags of `check`.
#[derive(Args)]
#[command(group(pool_file_or(&["name"])))]
pub struct CheckArgs {
    /// In place of a pool file, the pool's MachineDeployment
    #[arg(value_parser = syntax::object_name, conflicts_with_all = NAMING_ONE_POOL)]
    pub name: Option<String>,
    #[command(flatten)]
    pub common: Common,
    /// Check this account's permissions instead of your own; NAME or NAMESPACE/NAME
    #[arg(long, value_name = "NAME")]
    pub service_account: Option<String>,
    /// Also dial the tenant's apiserver and trustd as a new worker would; run it where workers have their routes
    #[arg(long)]
    pub probe: bool,
    /// Exit 1 for any warning or fault
    #[arg(long)]
    pub strict: bool,
    /// On a terminal, also show what is as it should be
    #[arg(short, long)]
    pub verbose: bool,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    pub output: Output,
}

/// The flags of `status`.
#[derive(Args)]
pub struct StatusArgs {
    /// For labelled pools, a file in place of their agent's own
    #[arg(short, long = "file", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub connection: Connection,
    /// Look in every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    pub all_namespaces: bool,
    /// Exit 1 for any warning or fault
    #[arg(long)]
    pub strict: bool,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    pub output: Output,
}

/// The flags of `watch`.
#[derive(Args)]
#[command(group(pool_file_or(&["all_namespaces", "all"])))]
#[command(group(ArgGroup::new("fleet").args(["all_namespaces", "all"]).conflicts_with_all(["cluster", "pool", "template_name"])))]
pub struct WatchArgs {
    /// Serve every deployment that has the label talos-reconcile/managed=true
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// Serve the labelled deployments of one namespace
    #[arg(long)]
    pub all: bool,
    /// Of the labelled deployments, serve only those that this label selector matches
    #[arg(short = 'l', long, requires = "fleet")]
    pub selector: Option<String>,
    /// How many of the rollouts that it began may be under way at once
    #[arg(long, value_name = "COUNT", default_value_t = 3, requires = "fleet")]
    pub max_rollouts: usize,
    #[command(flatten)]
    pub common: Common,
    /// Serve /healthz, /readyz and /metrics here, such as 0.0.0.0:8080
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<SocketAddr>,
}

/// The flags of `talosconfig`.
#[derive(Args)]
#[command(group(pool_file_or(&["name"])))]
pub struct TalosconfigArgs {
    /// In place of a pool file, the pool's MachineDeployment
    #[arg(value_parser = syntax::object_name, conflicts_with_all = NAMING_A_POOL)]
    pub name: Option<String>,
    #[command(flatten)]
    pub common: Common,
    /// The file to create, which must not exist
    #[arg(long, value_name = "FILE", default_value = "talosconfig")]
    pub output_file: PathBuf,
    /// What the login may do, with commas between several
    #[arg(long, value_enum, value_delimiter = ',', default_value = "os:reader")]
    pub roles: Vec<Role>,
    /// How long it lasts, unless the CA ends sooner
    #[arg(long, value_name = "DURATION", default_value = "8h", value_parser = positive_duration)]
    pub ttl: Duration,
}

/// The roles that count on a worker, from the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Role {
    #[value(name = Role::Reader.name())]
    Reader,
    #[value(name = Role::Operator.name())]
    Operator,
    #[value(name = Role::Admin.name())]
    Admin,
}

impl Role {
    /// As Talos spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reader => "os:reader",
            Self::Operator => "os:operator",
            Self::Admin => "os:admin",
        }
    }
}

/// The flags of `release-volumes`.
#[derive(Args)]
#[command(group(pool_file_or(&[])))]
pub struct ReleaseVolumesArgs {
    #[command(flatten)]
    pub given: Given,

    #[command(flatten)]
    pub connection: Connection,
    /// The Cluster's own name, as proof that its data is meant to be destroyed
    #[arg(long, value_name = "RELEASE")]
    pub confirm: Option<String>,
    /// The CSI driver whose volumes go
    #[arg(long, value_name = "NAME", default_value = "csi.proxmox.sinextra.dev", value_parser = syntax::object_name)]
    pub driver: String,
    /// List what would go, and delete nothing
    #[arg(long)]
    pub dry_run: bool,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    pub output: Output,
    /// Where to leave the outcome [default in a Pod: /dev/termination-log]
    #[arg(long, value_name = "FILE")]
    pub termination_log: Option<PathBuf>,
}

/// The flags of `permissions`.
#[derive(Args)]
#[command(group(pool_file_or(&["fleet"])))]
pub struct PermissionsArgs {
    #[command(flatten)]
    pub common: Common,
    /// List the read-only rules for check instead
    #[arg(long)]
    pub check: bool,
    /// List the read-only rules for status, and for check and a dry run without a pool file
    #[arg(long, conflicts_with_all = NAMING_A_POOL, conflicts_with = "check")]
    pub fleet: bool,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    pub output: Output,
}
