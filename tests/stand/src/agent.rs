//! Runs a program and keeps what it prints.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crate::eventually;
pub use crate::finished::Finished;

/// Runs a program to its end.
pub fn run(command: &mut Command) -> Finished {
    Running::start(command).finish()
}

/// Sends the signal `name`, such as `TERM`, to a process.
pub fn signal(pid: u32, name: &str) {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("kill -{name} {pid}"));
    run(&mut shell).exits(0);
}

/// A program whose output can be read while it runs. Dropping this kills it.
pub struct Running {
    child: Child,
    stdout: Capture,
    stderr: Capture,
}

impl Running {
    /// Starts the program. Panics if it cannot be started.
    pub fn start(command: &mut Command) -> Self {
        command.stdout(Stdio::piped());
        command.stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let stdout = Capture::start(child.stdout.take().unwrap());
        let stderr = Capture::start(child.stderr.take().unwrap());
        Self { child, stdout, stderr }
    }

    /// The process to name in [`signal`].
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Whether the program has yet to end.
    pub fn is_alive(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// What it has printed on stdout so far.
    pub fn stdout(&self) -> String {
        self.stdout.text()
    }

    /// What it has printed on stderr so far.
    pub fn log(&self) -> String {
        self.stderr.text()
    }

    /// Waits until the log contains `text`. Panics if the program ends without saying it.
    #[track_caller]
    pub fn await_log(&mut self, text: &str) {
        eventually(&format!("the log to say {text:?}"), || {
            if !self.is_alive() {
                let log = self.finish().stderr;
                assert!(log.contains(text), "it ended without saying {text:?}:\n{log}");
            }
            self.log().contains(text)
        });
    }

    /// Waits for the program to end, and for the last of its output.
    pub fn finish(&mut self) -> Finished {
        let status = self.child.wait().unwrap();
        self.stdout.await_end();
        self.stderr.await_end();
        Finished {
            code: status.code(),
            stdout: self.stdout(),
            stderr: self.log(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// One output stream, which a thread of its own drains so that the program never blocks on it.
struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: Option<JoinHandle<()>>,
}

impl Capture {
    fn start(mut pipe: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let collected = Arc::clone(&bytes);
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                collected.lock().unwrap().extend_from_slice(&buffer[..count]);
            }
        });
        Self {
            bytes,
            reader: Some(reader),
        }
    }

    fn text(&self) -> String {
        let bytes = self.bytes.lock().unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn await_end(&mut self) {
        if let Some(reader) = self.reader.take() {
            reader.join().unwrap();
        }
    }
}
