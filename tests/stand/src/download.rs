//! Downloads a program from its makers, and checks it against their published SHA-256.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

pub struct Release {
    pub url: String,
    /// One bare digest, or lines of `digest  file`.
    pub checksums_url: String,
    /// The program's path inside the archive, if the download is one.
    pub member: Option<String>,
}

impl Release {
    pub fn fetch(&self, destination: &Path) -> Result<(), String> {
        let curl =
            |url: &str| output(Command::new("curl").args(["--fail", "--silent", "--show-error", "--location", url]));
        let (checksums, mut bytes) = (curl(&self.checksums_url)?, curl(&self.url)?);
        let file = self.url.rsplit('/').next().unwrap_or_default();
        let is_listed = |line: &str| {
            let mut words = line.split_whitespace();
            words.next() == Some(&sha256(&bytes))
                && words
                    .next()
                    .is_none_or(|name| name.rsplit(['/', '*']).next() == Some(file))
        };
        let checksums = String::from_utf8_lossy(&checksums);
        if !checksums
            .lines()
            .filter(|line| line.contains(file) || !line.trim().contains(' '))
            .any(is_listed)
        {
            return Err(format!(
                "{} does not match the checksum in {}",
                self.url, self.checksums_url
            ));
        }
        if let Some(member) = &self.member {
            let archive = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&archive, bytes).unwrap();
            bytes = output(Command::new("tar").arg("-xzOf").arg(archive.path()).arg(member))?;
        }
        std::fs::create_dir_all(destination.parent().unwrap()).unwrap();
        std::fs::write(destination, bytes).unwrap();
        std::fs::set_permissions(destination, std::fs::Permissions::from_mode(0o755)).map_err(|error| error.to_string())
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    ring::digest::digest(&ring::digest::SHA256, bytes)
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn output(command: &mut Command) -> Result<Vec<u8>, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)))
    }
}
