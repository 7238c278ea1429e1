//! Finds the stand's programs, and installs them at pinned versions where they are missing.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::download::Release;

const KUBERNETES: &str = "1.34.3";
const ETCD: &str = "3.4.16";
const TALOS: &str = "1.12.6";
const HELM: &str = "4.2.0";

pub struct Program {
    pub name: &'static str,
    conda_package: String,
    pub release: Release,
}

impl Program {
    pub fn named(name: &'static str) -> Self {
        let arch = if cfg!(target_arch = "aarch64") {
            "arm64"
        } else {
            "amd64"
        };
        let release = |folder: String, file: String, sums: &str, member: Option<String>| Release {
            url: format!("{folder}/{file}"),
            checksums_url: format!("{folder}/{}", sums.replace('*', &file)),
            member,
        };
        let kubernetes = || {
            release(
                format!("https://dl.k8s.io/release/v{KUBERNETES}/bin/linux/{arch}"),
                name.into(),
                "*.sha256",
                None,
            )
        };
        let (conda_package, release) = match name {
            "kube-apiserver" => (format!("kubernetes-server={KUBERNETES}"), kubernetes()),
            "kubectl" => (format!("kubernetes-client={KUBERNETES}"), kubernetes()),
            "etcd" => {
                let (folder, stem) = (
                    format!("https://github.com/etcd-io/etcd/releases/download/v{ETCD}"),
                    format!("etcd-v{ETCD}-linux-{arch}"),
                );
                (
                    format!("etcd={ETCD}"),
                    release(
                        folder,
                        format!("{stem}.tar.gz"),
                        "SHA256SUMS",
                        Some(format!("{stem}/etcd")),
                    ),
                )
            }
            "talosctl" => {
                let folder = format!("https://github.com/siderolabs/talos/releases/download/v{TALOS}");
                (
                    format!("talosctl={TALOS}"),
                    release(folder, format!("talosctl-linux-{arch}"), "sha256sum.txt", None),
                )
            }
            "helm" => {
                let (file, member) = (
                    format!("helm-v{HELM}-linux-{arch}.tar.gz"),
                    format!("linux-{arch}/helm"),
                );
                (
                    format!("kubernetes-helm={HELM}"),
                    release("https://get.helm.sh".into(), file, "*.sha256sum", Some(member)),
                )
            }
            other => panic!("the stand has no program called {other}"),
        };
        Self {
            name,
            conda_package,
            release,
        }
    }

    /// Tries `assets`, the cache, each of `installers`, then the makers' download.
    pub fn obtain(&self, assets: Option<&Path>, cache: &Path, installers: &[&str]) -> Result<PathBuf, String> {
        if let Some(given) = assets
            .map(|folder| folder.join(self.name))
            .filter(|path| path.is_file())
        {
            return Ok(given);
        }
        let prefix = cache.join(self.conda_package.replace('=', "-"));
        let (program, complete) = (prefix.join("bin").join(self.name), prefix.join(".complete"));
        std::fs::create_dir_all(cache).unwrap();
        let lock = File::create(cache.join(format!("{}.lock", self.name))).unwrap();
        lock.lock().unwrap();
        if !(complete.exists() && program.exists()) {
            eprintln!("installing {} in {}", self.conda_package, prefix.display());
            if !installers
                .iter()
                .any(|installer| self.install_with(installer, &prefix) && program.exists())
            {
                self.release.fetch(&program)?;
            }
            File::create(complete).unwrap();
        }
        Ok(program)
    }

    fn install_with(&self, installer: &str, prefix: &Path) -> bool {
        let _ = std::fs::remove_dir_all(prefix);
        let mut command = Command::new(installer);
        command
            .args([
                "create",
                "--yes",
                "--quiet",
                "--override-channels",
                "-c",
                "conda-forge",
                "-p",
            ])
            .arg(prefix);
        command.arg(&self.conda_package).output().is_ok_and(|output| {
            if !output.status.success() {
                eprintln!("{installer} failed: {}", String::from_utf8_lossy(&output.stderr));
            }
            output.status.success()
        })
    }
}

pub fn path(name: &'static str) -> PathBuf {
    let assets = std::env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from);
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let found = Program::named(name).obtain(
        assets.as_deref(),
        &project.join("target/stand"),
        &["micromamba", "mamba", "conda"],
    );
    found.unwrap_or_else(|why| {
        panic!("cannot get {name}: {why}. Install micromamba, or put {name} in $KUBEBUILDER_ASSETS.")
    })
}

pub fn command(name: &'static str) -> Command {
    Command::new(path(name))
}
