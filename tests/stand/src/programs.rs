//! Finds the stand's programs, and installs them at pinned versions where they are missing.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::download::Release;

const KUBERNETES: &str = "1.34.3";
const ETCD: &str = "3.4.16";
const TALOS: &str = "1.12.6";
const HELM: &str = "4.2.0";
const PROMETHEUS: &str = "2.42.0";

const ARCH: &str = if cfg!(target_arch = "aarch64") {
    "arm64"
} else {
    "amd64"
};
const INSTALLERS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// Where the program is, after installing it under `target/stand` if need be. Panics if that fails.
pub fn path(name: &'static str) -> PathBuf {
    let assets = std::env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from);
    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    let project = this_crate.ancestors().nth(2).unwrap();
    let cache = project.join("target/stand");
    match Program::named(name).obtain(assets.as_deref(), &cache, &INSTALLERS) {
        Ok(path) => path,
        Err(why) => panic!("cannot get {name}: {why}. Install micromamba, or put {name} in $KUBEBUILDER_ASSETS."),
    }
}

/// A command that runs the program at [`path`].
pub fn command(name: &'static str) -> Command {
    Command::new(path(name))
}

/// A program at its pinned version, and the two places to get it from.
pub struct Program {
    /// The executable's name.
    pub name: &'static str,
    conda_package: String,
    /// The makers' download, for a machine without conda.
    pub release: Release,
}

impl Program {
    /// One of etcd, talosctl, helm, promtool and the programs of Kubernetes. Panics on any other name.
    pub fn named(name: &'static str) -> Self {
        let (conda_package, release) = match name {
            "kube-apiserver" | "kube-controller-manager" | "kube-scheduler" | "kubelet" => {
                (format!("kubernetes-server={KUBERNETES}"), kubernetes_release(name))
            }
            "kubectl" => (format!("kubernetes-client={KUBERNETES}"), kubernetes_release(name)),
            "etcd" => (format!("etcd={ETCD}"), etcd_release()),
            "talosctl" => (format!("talosctl={TALOS}"), talosctl_release()),
            "helm" => (format!("kubernetes-helm={HELM}"), helm_release()),
            "promtool" => (format!("prometheus={PROMETHEUS}"), promtool_release()),
            other => panic!("the stand has no program called {other}"),
        };
        Self {
            name,
            conda_package,
            release,
        }
    }

    /// Tries `assets`, the cache, each of `installers`, then the makers' download. Fails if the last does.
    pub fn obtain(&self, assets: Option<&Path>, cache: &Path, installers: &[&str]) -> Result<PathBuf, String> {
        if let Some(assets) = assets {
            let given = assets.join(self.name);
            if given.is_file() {
                return Ok(given);
            }
        }

        // Other tests, in this process or another, may be installing a program of the same package.
        std::fs::create_dir_all(cache).unwrap();
        let lock = File::create(cache.join(format!("{}.lock", self.conda_package))).unwrap();
        lock.lock().unwrap();

        let prefix = cache.join(self.conda_package.replace('=', "-"));
        let executable = self.executable_in(&prefix);
        let complete_marker = prefix.join(".complete");
        let is_cached = complete_marker.exists() && executable.exists();
        if !is_cached {
            self.install(&prefix, installers)?;
            File::create(complete_marker).unwrap();
        }
        Ok(executable)
    }

    fn executable_in(&self, prefix: &Path) -> PathBuf {
        prefix.join("bin").join(self.name)
    }

    fn install(&self, prefix: &Path, installers: &[&str]) -> Result<(), String> {
        eprintln!("installing {} in {}", self.conda_package, prefix.display());
        // conda-forge's Prometheus comes without it.
        if self.name == "promtool" && self.unpack_from_debian("prometheus", prefix) {
            return Ok(());
        }
        for installer in installers {
            if self.install_with(installer, prefix) {
                return Ok(());
            }
        }
        self.release.fetch(&self.executable_in(prefix))
    }

    /// Returns whether the program is now there. The package is not installed, since that would start its server.
    fn unpack_from_debian(&self, package: &str, prefix: &Path) -> bool {
        let _ = std::fs::remove_dir_all(prefix);
        std::fs::create_dir_all(prefix).unwrap();
        let script = format!("apt-get download {package} && dpkg --extract ./*.deb . && ln -s usr/bin bin");
        let _ = Command::new("sh").args(["-c", &script]).current_dir(prefix).output();
        self.executable_in(prefix).exists()
    }

    /// Returns whether the program is now there. An installer that this machine lacks is no error.
    fn install_with(&self, installer: &str, prefix: &Path) -> bool {
        let _ = std::fs::remove_dir_all(prefix);
        let mut command = Command::new(installer);
        command.args(["create", "--yes", "--quiet"]);
        command.args(["--override-channels", "-c", "conda-forge"]);
        command.arg("-p").arg(prefix);
        command.arg(&self.conda_package);
        let Ok(output) = command.output() else {
            return false;
        };
        if !output.status.success() {
            eprintln!("{installer} failed: {}", String::from_utf8_lossy(&output.stderr));
            return false;
        }
        self.executable_in(prefix).exists()
    }
}

fn kubernetes_release(name: &str) -> Release {
    let url = format!("https://dl.k8s.io/release/v{KUBERNETES}/bin/linux/{ARCH}/{name}");
    Release {
        checksums_url: format!("{url}.sha256"),
        url,
        member: None,
    }
}

fn etcd_release() -> Release {
    let folder = format!("https://github.com/etcd-io/etcd/releases/download/v{ETCD}");
    let stem = format!("etcd-v{ETCD}-linux-{ARCH}");
    Release {
        url: format!("{folder}/{stem}.tar.gz"),
        checksums_url: format!("{folder}/SHA256SUMS"),
        member: Some(format!("{stem}/etcd")),
    }
}

fn talosctl_release() -> Release {
    let folder = format!("https://github.com/siderolabs/talos/releases/download/v{TALOS}");
    Release {
        url: format!("{folder}/talosctl-linux-{ARCH}"),
        checksums_url: format!("{folder}/sha256sum.txt"),
        member: None,
    }
}

fn helm_release() -> Release {
    let url = format!("https://get.helm.sh/helm-v{HELM}-linux-{ARCH}.tar.gz");
    Release {
        checksums_url: format!("{url}.sha256sum"),
        url,
        member: Some(format!("linux-{ARCH}/helm")),
    }
}

fn promtool_release() -> Release {
    let folder = format!("https://github.com/prometheus/prometheus/releases/download/v{PROMETHEUS}");
    let stem = format!("prometheus-{PROMETHEUS}.linux-{ARCH}");
    Release {
        url: format!("{folder}/{stem}.tar.gz"),
        checksums_url: format!("{folder}/sha256sums.txt"),
        member: Some(format!("{stem}/promtool")),
    }
}
