//! Runs a program and keeps what it prints.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use serde_json::Value;

type Stream = (Arc<Mutex<Vec<u8>>>, Option<JoinHandle<()>>);

pub struct Running {
    child: Child,
    streams: [Stream; 2],
}

#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal killed it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let sources: [Box<dyn Read + Send>; 2] = [
            Box::new(child.stdout.take().unwrap()),
            Box::new(child.stderr.take().unwrap()),
        ];
        let streams = sources.map(|mut source| {
            let collected = Arc::<Mutex<Vec<u8>>>::default();
            let (sink, mut buffer) = (Arc::clone(&collected), [0; 8192]);
            let reader = std::thread::spawn(move || {
                while let Ok(count @ 1..) = source.read(&mut buffer) {
                    sink.lock().unwrap().extend(&buffer[..count]);
                }
            });
            (collected, Some(reader))
        });
        Self { child, streams }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn is_alive(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.streams[0].0.lock().unwrap()).into_owned()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&self.streams[1].0.lock().unwrap()).into_owned()
    }

    #[track_caller]
    pub fn await_log(&mut self, text: &str) {
        crate::eventually(&format!("the log to say {text:?}"), || {
            let was_alive = self.is_alive();
            assert!(
                was_alive || self.finish().stderr.contains(text),
                "it ended without saying {text:?}:\n{}",
                self.log()
            );
            self.log().contains(text)
        });
    }

    pub fn finish(&mut self) -> Finished {
        let code = self.child.wait().unwrap().code();
        self.streams
            .iter_mut()
            .filter_map(|(_, reader)| reader.take())
            .for_each(|reader| reader.join().unwrap());
        Finished {
            code,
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

pub fn run(command: &mut Command) -> Finished {
    Running::start(command).finish()
}

pub fn signal(pid: u32, name: &str) {
    run(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")])).exits(0);
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "\nstdout:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} is in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in\n{}\n{}", self.stdout, self.stderr))
    }

    /// Asserts that `apply -o json` succeeded with this action.
    #[track_caller]
    pub fn did(self, action: &str) -> Self {
        assert_eq!(self.json()["action"], action, "\n{}\n{}", self.stdout, self.stderr);
        self.exits(0)
    }

    /// Asserts that `apply -o json` failed with this exit code and reason.
    #[track_caller]
    pub fn failed(self, code: i32, reason: &str) -> Self {
        let report = self.json();
        assert_eq!(
            (&report["action"], &report["reason"]),
            (&"failed".into(), &reason.into()),
            "\n{report}\n{}",
            self.stderr
        );
        self.exits(code)
    }
}
