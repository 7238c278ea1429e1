//! A pool and its cluster for the tests that need no server, and the helpers that those tests share.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jiff::Timestamp;
use serde_json::Value;
pub use stand::table::{assert_rows, each_row};
pub use stand::talosctl::{talos_reads, validate};
pub use stand::text::{data_of, parse, read, scratch};

use crate::agent::gather::{Facts, ObjectFiles};
use crate::kube::Objects;
use crate::pool::inputs::Inputs;
use crate::pool::{Overrides, Pool, Source, render};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds;

/// The least that a pool file needs.
const MINIMAL: &str = "cluster: demo\npool: md0\n";

static CLUSTER: LazyLock<ObjectFiles> = LazyLock::new(|| ObjectFiles::read(&cluster_files()).unwrap());

/// What the minimal pool renders to, for the many tests that compare with it.
pub static DEFAULT_TEMPLATE: LazyLock<Value> = LazyLock::new(|| rendered(""));

/// The files that hold a whole parent cluster.
pub fn cluster_files() -> Vec<PathBuf> {
    vec![
        project("tests/fixtures/objects.yaml"),
        project("tests/fixtures/cluster.yaml"),
    ]
}

/// A moment at which the fixtures' CAs are in date.
pub fn now() -> Timestamp {
    "2030-01-01T00:00:00Z".parse().unwrap()
}

/// The pool `md0` of the cluster `demo` in `tenant-demo`, unless `values` says otherwise.
pub fn pool(values: &str) -> Pool {
    let text = format!("{MINIMAL}---\n{values}");
    let sources = [Source::new("pool.yaml", Ok(text))];
    crate::pool::load(&sources, &Overrides::default(), &|_| "tenant-demo".to_owned()).unwrap()
}

/// A whole parent cluster, without a template or a deployment.
pub fn objects(pool: &Pool) -> Objects {
    CLUSTER.objects_of(pool)
}

/// The inputs in `objects`, which must all be there.
pub fn inputs(pool: &Pool, objects: &Objects) -> Inputs {
    Facts::of(pool, objects, now()).inputs().unwrap()
}

/// What `render` makes of a pool. Each assertion hands it back.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// Null if it failed.
    pub template: Value,
    /// Why it failed.
    pub reason: Option<Reason>,
    /// One for each line of the log.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

impl Outcome {
    /// Loads, gathers and renders, as the command does. talosctl does not see the result.
    pub fn of(files: &[&str], flags: &Overrides, cluster: &ObjectFiles) -> Self {
        let mut outcome = Self::default();
        if let Err(failure) = outcome.render(files, flags, cluster) {
            outcome.reason = Some(failure.reason);
            outcome.errors = failure.problems().map(ToString::to_string).collect();
        }
        outcome
    }

    fn render(&mut self, files: &[&str], flags: &Overrides, cluster: &ObjectFiles) -> Result<(), Failure> {
        let source = |text: &&str| Source::new("pool.yaml", Ok((*text).to_owned()));
        let sources: Vec<Source> = files.iter().map(source).collect();
        let pool = crate::pool::load(&sources, flags, &|_| "tenant-demo".to_owned());
        let pool = pool?;
        self.warnings.extend(pool.warnings.iter().map(ToString::to_string));

        let objects = cluster.objects_of(&pool);
        // The real time, since tests make CAs that are in date today.
        let facts = Facts::of(&pool, &objects, Timestamp::now());
        let inputs = facts.inputs()?;
        self.warnings.extend(facts.warnings().iter().map(ToString::to_string));

        let desired = render::render(&pool, &inputs)?;
        self.warnings.extend(desired.warnings.iter().map(ToString::to_string));
        self.template = desired.manifest(kinds::COMMON_TEMPLATE_VERSION);
        Ok(())
    }

    /// Asserts that it rendered, and that talosctl validates the config.
    #[track_caller]
    pub fn accepted(self) -> Self {
        assert_eq!(self.reason, None, "{}", self.messages());
        validate(data_of(&self.template));
        self
    }

    /// Asserts that the pool's files were refused.
    #[track_caller]
    pub fn refused(self) -> Self {
        self.failed(Reason::InvalidPool)
    }

    /// Asserts that it failed for this reason.
    #[track_caller]
    pub fn failed(self, reason: Reason) -> Self {
        assert_eq!(self.reason, Some(reason), "{}", self.messages());
        self
    }

    /// Asserts that an error or a warning holds `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.messages().contains(words), "no {words:?} in\n{}", self.messages());
        self
    }

    /// Asserts that no error or warning holds `words`.
    #[track_caller]
    pub fn omits(self, words: &str) -> Self {
        assert!(!self.messages().contains(words), "{words:?} is in\n{}", self.messages());
        self
    }

    /// Asserts how many errors there are.
    #[track_caller]
    pub fn has_errors(self, count: usize) -> Self {
        assert_eq!(self.errors.len(), count, "{}", self.messages());
        self
    }

    /// Asserts how many warnings there are.
    #[track_caller]
    pub fn has_warnings(self, count: usize) -> Self {
        assert_eq!(self.warnings.len(), count, "{}", self.messages());
        self
    }

    /// The rendered config, which must be one document.
    #[track_caller]
    pub fn config(&self) -> Value {
        parse(data_of(&self.template))
    }

    fn messages(&self) -> String {
        [self.warnings.as_slice(), &self.errors].concat().join("\n")
    }
}

/// What comes of `values` over a minimal pool.
pub fn outcome(values: &str) -> Outcome {
    outcome_of_files(&[MINIMAL, values], &Overrides::default())
}

/// What comes of these pool files alone.
pub fn outcome_of_files(files: &[&str], flags: &Overrides) -> Outcome {
    Outcome::of(files, flags, &CLUSTER)
}

/// As [`outcome`], in another cluster.
pub fn outcome_in(cluster: &ObjectFiles, values: &str) -> Outcome {
    Outcome::of(&[MINIMAL, values], &Overrides::default(), cluster)
}

/// The template that `values` render to, which talosctl has validated.
#[track_caller]
pub fn rendered(values: &str) -> Value {
    outcome(values).accepted().template
}

/// The `machine` section of the config that `values` render to.
#[track_caller]
pub fn machine(values: &str) -> Value {
    outcome(values).accepted().config()["machine"].take()
}

/// A path inside the repository.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The text of a file under `tests/fixtures`.
pub fn fixture(name: &str) -> String {
    read(project("tests/fixtures").join(name))
}

/// `text` as other editors and shells save it, each with a name.
pub fn encodings(text: &str) -> [(&'static str, Vec<u8>); 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        ("UTF-16LE with BOM and CRLF", utf16(&windows, u16::to_le_bytes)),
        ("UTF-16BE with BOM and CRLF", utf16(&windows, u16::to_be_bytes)),
        ("UTF-8 with BOM and CRLF", windows.into()),
        ("UTF-8 with CR", text.replace('\n', "\r").into()),
    ]
}

/// `text` as UTF-16, with no byte order mark of its own.
pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}
