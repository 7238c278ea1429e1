//! What pool files are read as, and what a bad one is told.

mod errors;
mod forms;
mod node_rules;
mod parent_values;
mod patches;
mod sizes;

use super::Overrides;

/// What a command line such as `--pool md0 -n tenant-demo` overrides.
fn overrides(flags: &str) -> Overrides {
    let value_of = |flag: &str| {
        let mut from_flag = flags.split_whitespace().skip_while(|word| *word != flag);
        from_flag.nth(1).map(str::to_owned)
    };
    Overrides {
        cluster: value_of("--cluster"),
        pool: value_of("--pool"),
        namespace: value_of("-n"),
        template_name: None,
    }
}
