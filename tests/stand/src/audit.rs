//! The apiserver's audit log, which says what the agent really asked for.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::client::{Client, text};
use crate::eventually;

/// Has the apiserver log what service accounts do, and the marks of [`AuditLog::entries_of`].
pub fn policy() -> Value {
    json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [
            {"level": "Metadata", "userGroups": ["system:serviceaccounts"]},
            {"level": "Metadata", "nonResourceURLs": ["/mark/*"]},
        ],
    })
}

/// Follows the log as it grows. All tests share it, so each line is read from disk only once.
pub struct AuditLog {
    file: PathBuf,
    next_mark: AtomicUsize,
    read: Mutex<ReadSoFar>,
}

#[derive(Default)]
struct ReadSoFar {
    bytes: usize,
    /// Each line, after the name of its user. Most are never asked for, so they stay unparsed.
    lines: Vec<(String, String)>,
    uris: HashSet<String>,
}

impl AuditLog {
    /// Follows `file`, which need not exist yet.
    pub fn new(file: PathBuf) -> Self {
        Self {
            file,
            next_mark: AtomicUsize::new(0),
            read: Mutex::default(),
        }
    }

    /// Every entry so far of the users whose name starts with `user_prefix`, oldest first.
    pub fn entries_of(&self, user_prefix: &str, admin: &Client) -> Vec<Value> {
        // An entry is written just after its answer, so a later request of ours marks the end.
        let mark = format!("/mark/{}", self.next_mark.fetch_add(1, Ordering::Relaxed));
        admin.try_get(&mark);
        eventually("the audit log", || {
            self.read_new_lines();
            self.read.lock().unwrap().uris.contains(&mark)
        });

        let mut entries = Vec::new();
        for (user, line) in &self.read.lock().unwrap().lines {
            // An apiserver that was killed may have left half a line.
            if user.starts_with(user_prefix)
                && let Ok(entry) = serde_json::from_str(line)
            {
                entries.push(entry);
            }
        }
        entries
    }

    fn read_new_lines(&self) {
        let Ok(mut file) = File::open(&self.file) else {
            return;
        };
        let mut read = self.read.lock().unwrap();
        file.seek(SeekFrom::Start(read.bytes as u64)).unwrap();
        let mut reader = BufReader::new(file);
        loop {
            let mut bytes = Vec::new();
            reader.read_until(b'\n', &mut bytes).unwrap();
            if !bytes.ends_with(b"\n") {
                // The end of the file, or a line that is still being written.
                return;
            }
            let line = String::from_utf8_lossy(&bytes).into_owned();
            let uri = string_field(&line, "requestURI").to_owned();
            let user = string_field(&line, "username").to_owned();
            read.bytes += bytes.len();
            read.uris.insert(uri);
            read.lines.push((user, line));
        }
    }
}

/// The first string under `key` in a line of compact JSON, found without parsing the line.
fn string_field<'a>(line: &'a str, key: &str) -> &'a str {
    let Some((_, rest)) = line.split_once(&format!("\"{key}\":\"")) else {
        return "";
    };
    rest.split('"').next().unwrap_or_default()
}

/// Describes an entry as `verb resource/name`, or as `event`, if it is a write that was stored.
pub fn stored_write(entry: &Value) -> Option<String> {
    let verb = text(&entry["verb"]);
    let resource = text(&entry["objectRef"]["resource"]);
    let name = text(&entry["objectRef"]["name"]);
    let status = entry["responseStatus"]["code"].as_u64()?;

    let is_read = ["get", "list", "watch"].contains(&verb);
    let is_dry_run = text(&entry["requestURI"]).contains("dryRun");
    let is_review = resource.ends_with("reviews");
    if is_read || is_dry_run || is_review || status >= 300 {
        return None;
    }
    if resource == "events" {
        return Some("event".to_owned());
    }
    Some(format!("{verb} {resource}/{name}"))
}
