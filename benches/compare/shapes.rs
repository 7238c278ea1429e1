//! The ways in which a pool can be large. The tests of the limits use them too.

use std::fmt;

/// One way to fill a pool file.
pub struct Shape {
    pub name: &'static str,
    /// Makes the settings with this many items.
    settings: fn(usize) -> String,
    /// About how many items a template can hold.
    most_stored: usize,
    /// About how many a pool file can.
    most_read: usize,
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Shape {
    /// Settings that are just within all limits.
    pub fn largest(&self) -> String {
        (self.settings)(self.most_stored)
    }

    /// Settings that are just within a file's limits, and so are read whole even where no template can hold them.
    pub fn largest_file(&self) -> String {
        (self.settings)(self.most_read)
    }
}

const fn shape(name: &'static str, settings: fn(usize) -> String, most_stored: usize, most_read: usize) -> Shape {
    Shape {
        name,
        settings,
        most_stored,
        most_read,
    }
}

/// Any patch makes the agent decode and merge the whole config, so each shape has one.
pub const SHAPES: [Shape; 14] = [
    shape("mirrors", mirrors, 10_500, 49_900),
    shape("labels", labels, 41_000, 124_900),
    shape("flags", flags, 54_000, 124_900),
    shape("taints", taints, 18_000, 49_900),
    shape("patches", patches, 18_000, 35_600),
    shape("labels in a patch", labels_in_a_patch, 49_000, 124_900),
    shape("labels in a string patch", labels_in_a_string_patch, 40_000, 124_900),
    shape("a list in a patch", list_in_a_patch, 82_000, 249_000),
    shape("nested maps", nested_maps, 335, 2400),
    shape("aliases", aliases, 10_500, 16_000),
    shape("a merge key", merged_labels, 41_000, 124_900),
    shape("numbers for keys", numbered_labels, 45_000, 124_900),
    shape("one scalar", one_scalar, 985_000, 4_000_000),
    shape("long labels", long_labels, 13_500, 56_000),
];

const SMALL_PATCH: &str = "talos:\n  patches: [{machine: {nodeLabels: {patched: x}}}]\n";

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn mirrors(count: usize) -> String {
    let mirror = |number| format!("    r{number}.example.com: {{endpoints: [https://mirror.example.com/r{number}]}}");
    format!("{SMALL_PATCH}  registryMirrors:\n{}", lines(count, mirror))
}

fn labels(count: usize) -> String {
    let label = |number| format!("  label-{number}: value");
    format!("{SMALL_PATCH}nodeLabels:\n{}", lines(count, label))
}

fn merged_labels(count: usize) -> String {
    let label = |number| format!("    label-{number}: value");
    format!("{SMALL_PATCH}nodeLabels:\n  <<:\n{}", lines(count, label))
}

fn numbered_labels(count: usize) -> String {
    labels(count).replace("label-", "")
}

fn long_labels(count: usize) -> String {
    let label = |number| format!("  label-{number}: {}", "v".repeat(55));
    format!("{SMALL_PATCH}nodeLabels:\n{}", lines(count, label))
}

/// The kubelet has few flags, so there can be many only with a part of the value in each name.
fn flags(count: usize) -> String {
    let flag = |number| format!("          v={number}: x");
    format!(
        "talos:\n  patches:\n  - machine:\n      kubelet:\n        extraArgs:\n{}",
        lines(count, flag)
    )
}

fn taints(count: usize) -> String {
    let taint = |number| format!("- {{key: taint-{number}, effect: NoSchedule}}");
    format!("{SMALL_PATCH}nodeTaints:\n{}", lines(count, taint))
}

fn patches(count: usize) -> String {
    let patch = |number| format!("  - machine: {{nodeLabels: {{label-{number}: value}}}}");
    format!("talos:\n  patches:\n{}", lines(count, patch))
}

fn labels_in_a_patch(count: usize) -> String {
    let label = |number| format!("        label-{number}: v");
    format!(
        "talos:\n  patches:\n  - machine:\n      nodeLabels:\n{}",
        lines(count, label)
    )
}

fn labels_in_a_string_patch(count: usize) -> String {
    labels_in_a_patch(count).replace("- machine:", "- |\n    machine:")
}

fn list_in_a_patch(count: usize) -> String {
    let name = |number| format!("      - h{number}");
    format!(
        "talos:\n  patches:\n  - machine:\n      certSANs:\n{}",
        lines(count, name)
    )
}

fn nested_maps(count: usize) -> String {
    let nest = |number| format!("        k{number}: {}x{}", "{a: ".repeat(50), "}".repeat(50));
    format!(
        "talos:\n  patches:\n  - machine:\n      pods:\n      -\n{}",
        lines(count, nest)
    )
}

fn aliases(count: usize) -> String {
    let mirror = |number| format!("    r{number}.example.com: *mirror");
    let anchor = "    first.example.com: &mirror {endpoints: [https://mirror.example.com]}";
    format!("{SMALL_PATCH}  registryMirrors:\n{anchor}\n{}", lines(count, mirror))
}

fn one_scalar(count: usize) -> String {
    let content = "x".repeat(count);
    format!("talos:\n  patches:\n  - machine: {{files: [{{path: /var/a, op: create, content: {content}}}]}}\n")
}
