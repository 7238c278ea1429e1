//! Takes samples of time and memory, and sums them up.

use std::process::Command;
use std::time::Instant;

use stand::agent::run;
use stand::{Site, TEMPLATE};

use crate::setup::{KIND, command_in};

/// How long `work` takes.
pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.0
}

/// How long a whole process takes. Panics unless it succeeds and prints `expected`.
pub fn process_milliseconds(mut command: Command, expected: &str) -> f64 {
    milliseconds(|| {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stdout).contains(expected), "{output:?}");
    })
}

/// The peak RSS of a process or of its largest child, by GNU time. Panics unless it succeeds.
pub fn peak_megabytes(site: &Site, command: &Command) -> f64 {
    peak_megabytes_exiting(site, command, 0)
}

/// As [`peak_megabytes`], for a process that must end with `code`.
pub fn peak_megabytes_exiting(site: &Site, command: &Command, code: i32) -> f64 {
    megabytes(&gnu_time(site, command, "%M", code))
}

/// The processor time that a process took itself, apart from the servers that it waited for.
pub fn processor_seconds(site: &Site, command: &Command) -> f64 {
    let user_and_system = gnu_time(site, command, "%U %S", 0);
    user_and_system
        .split(' ')
        .map(|part| part.parse::<f64>().unwrap())
        .sum()
}

fn gnu_time(site: &Site, command: &Command, format: &str, code: i32) -> String {
    let mut time = command_in(site, "time");
    time.args(["-f", format]);
    time.arg(command.get_program());
    time.args(command.get_args());
    let finished = run(&mut time).exits(code);
    finished.stderr.lines().last().unwrap().to_owned()
}

/// The present RSS of a running process.
pub fn resident_megabytes(pid: u32) -> f64 {
    status_megabytes(pid, "VmRSS:")
}

/// The peak RSS so far of a running process.
pub fn peak_megabytes_so_far(pid: u32) -> f64 {
    status_megabytes(pid, "VmHWM:")
}

/// The processor time that a running process has taken so far.
pub fn processor_seconds_so_far(pid: u32) -> f64 {
    let statistics = std::fs::read_to_string(format!("/proc/{pid}/schedstat")).unwrap();
    let nanoseconds: f64 = statistics.split(' ').next().unwrap().parse().unwrap();
    nanoseconds / 1e9
}

fn status_megabytes(pid: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let (_, rest) = status.split_once(field).unwrap();
    let (kibibytes, _) = rest.split_once("kB").unwrap();
    megabytes(kibibytes)
}

fn megabytes(kibibytes: &str) -> f64 {
    let kibibytes: f64 = kibibytes.trim().parse().unwrap();
    kibibytes * 1024.0 / 1e6
}

/// The medians of 11 creates and of the no-ops after them. `measure` runs the agent, and is told the action to expect.
pub fn create_and_no_op(site: &Site, measure: impl Fn(&str) -> f64) -> (f64, f64) {
    let mut creates = Vec::new();
    let mut no_ops = Vec::new();
    for _ in 0..11 {
        creates.push(measure("created"));
        no_ops.push(measure("unchanged"));
        site.delete(KIND, TEMPLATE);
    }
    (median(&creates), median(&no_ops))
}

/// The middle sample, or the lower of the middle two.
pub fn median(samples: &[f64]) -> f64 {
    percentile(samples, 50)
}

/// The smallest sample that `percent` of them do not exceed.
pub fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (sorted.len() * percent).div_ceil(100);
    sorted[rank - 1]
}
