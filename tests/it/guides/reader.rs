//! Follows a guide as its reader would: runs each block of commands, and compares the output that it shows.
//!
//! A block of `sh` must succeed. A block of `console` is one command, and what that prints on a terminal.

use std::path::PathBuf;

use regex_lite::Regex;

use crate::harness::*;

pub struct Reader<'a> {
    site: &'a Site<'a>,
    path: PathBuf,
    /// What has been followed, with today's output in it.
    done: String,
    rest: String,
}

impl<'a> Reader<'a> {
    pub fn open(page: &str, site: &'a Site<'a>) -> Self {
        let programs = site.folder.join("bin");
        std::fs::create_dir(&programs).unwrap();
        let link = |path: PathBuf, name: &str| std::os::unix::fs::symlink(path, programs.join(name)).unwrap();
        link(env!("CARGO_BIN_EXE_talos-reconcile").into(), "talos-reconcile");
        for name in ["helm", "kubectl", "talosctl"] {
            link(programs::path(name), name);
        }
        site.write("functions.sh", "");

        let path = project("docs").join(page);
        Self {
            site,
            done: String::new(),
            rest: read(&path),
            path,
        }
    }

    /// Runs the next block, which must end with this exit code.
    #[track_caller]
    pub fn follow(&mut self, code: i32) {
        let rest = std::mem::take(&mut self.rest);
        let found = next_block().captures(&rest).expect("the guide has another block");
        let block = found.name("block").unwrap();

        let shown = if &found["language"] == "console" {
            let (command, _) = block.as_str().split_once('\n').unwrap();
            let output = self.run(command.strip_prefix("$ ").unwrap(), code);
            format!("{command}\n{output}")
        } else {
            self.run(block.as_str(), code);
            block.as_str().to_owned()
        };
        self.done += &rest[..block.start()];
        self.done += &shown;
        self.rest = rest[block.end()..].to_owned();
    }

    /// Asserts that no block is left, and that the guide shows today's output. `UPDATE_DOCS=1` rewrites it.
    #[track_caller]
    pub fn finish(self) {
        assert!(!next_block().is_match(&self.rest), "not run:\n{}", self.rest);
        let today = self.done + &self.rest;
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&self.path, &today).unwrap();
        }
        assert!(read(&self.path) == today, "today it would read:\n{today}");
    }

    /// Returns stdout. Functions last from block to block, as in one shell.
    #[track_caller]
    fn run(&self, commands: &str, code: i32) -> String {
        let script = format!("set -eo pipefail\nexec 2>log\n. ./functions.sh\n{commands}\ndeclare -f >functions.sh");
        let folder = &self.site.folder;
        let path = format!("{}/bin:{}", folder.display(), std::env::var("PATH").unwrap());
        let mut shell = terminal(self.site, 80, &script);
        shell
            .env("PATH", path)
            .env("HOME", folder)
            .env("CHART", project("deploy/chart"));

        let finished = run(&mut shell);

        println!("{commands}\n{}", read(folder.join("log")));
        keeps_secrets(self.site, finished).exits(code).stdout
    }
}

fn next_block() -> Regex {
    Regex::new(r"(?s)```(?<language>sh|console)\n(?<block>.*?)```").unwrap()
}
