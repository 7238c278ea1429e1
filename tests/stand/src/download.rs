//! Downloads a program from its makers, and checks it against their published SHA-256.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

/// Where a program's makers publish it.
pub struct Release {
    /// The program itself, or a gzipped tar archive that holds it.
    pub url: String,
    /// One bare digest, or lines of `digest  file`.
    pub checksums_url: String,
    /// The program's path inside the archive, if the download is one.
    pub member: Option<String>,
}

impl Release {
    /// Stores the program at `destination`, as an executable.
    ///
    /// Fails if a download does, if the checksum differs, or if the archive lacks the program.
    pub fn fetch(&self, destination: &Path) -> Result<(), String> {
        let checksums = download(&self.checksums_url)?;
        let checksums = String::from_utf8_lossy(&checksums);
        let downloaded = download(&self.url)?;
        if !is_listed(&checksums, file_name(&self.url), &sha256(&downloaded)) {
            return Err(format!(
                "{} does not match the checksum in {}",
                self.url, self.checksums_url
            ));
        }
        let program = match &self.member {
            Some(member) => extract(&downloaded, member)?,
            None => downloaded,
        };
        std::fs::create_dir_all(destination.parent().unwrap()).unwrap();
        std::fs::write(destination, program).unwrap();
        std::fs::set_permissions(destination, Permissions::from_mode(0o755)).map_err(|error| error.to_string())
    }
}

/// The digest in lower-case hexadecimal, as `sha256sum` prints it.
pub fn sha256(bytes: &[u8]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether `checksums` gives `digest`, either bare or for `file`.
fn is_listed(checksums: &str, file: &str, digest: &str) -> bool {
    for line in checksums.lines() {
        let mut words = line.split_whitespace();
        let listed_digest = words.next();
        let listed_file = words.next().map_or(file, file_name);
        if listed_digest == Some(digest) && listed_file == file {
            return true;
        }
    }
    false
}

/// The last part of a URL or a path, without the `*` by which `sha256sum` marks a binary file.
fn file_name(path: &str) -> &str {
    path.rsplit(['/', '*']).next().unwrap_or_default()
}

fn download(url: &str) -> Result<Vec<u8>, String> {
    stdout_of(Command::new("curl").args(["--fail", "--silent", "--show-error", "--location", url]))
}

fn extract(archive: &[u8], member: &str) -> Result<Vec<u8>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, archive).unwrap();
    stdout_of(Command::new("tar").arg("-xzOf").arg(file.path()).arg(member))
}

fn stdout_of(command: &mut Command) -> Result<Vec<u8>, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)));
    }
    Ok(output.stdout)
}
