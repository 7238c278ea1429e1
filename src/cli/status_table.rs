//! The rows of `status` as text.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex_lite::{Captures, Regex};

use super::output::{Style, paint};
use super::status::Row;
use crate::support::terminal::{fit, paragraph};

const STATE_HEADINGS: [&str; 4] = ["CAN SCALE", "TEMPLATE", "READY", "OUTDATED"];
const GAP: &str = "  ";

/// One line for each pool, with its cause. Scripts rely on this form.
pub fn for_pipe(rows: &[Row]) -> String {
    let causes = rows.iter().map(|row| row.cause.as_deref().unwrap_or_default());
    let causes = ["CAUSE"].into_iter().chain(causes);
    let mut text = String::new();
    for ((name, state), cause) in names(rows, true).into_iter().zip(states(rows)).zip(causes) {
        text.push_str([&name, &state, cause].join(GAP).trim_end());
        text.push('\n');
    }
    text
}

/// A narrow table, and under it each cause once.
pub fn for_terminal(rows: &[Row], has_namespaces: bool, width: usize) -> String {
    let names = names(rows, has_namespaces);
    let states = states(rows);
    let name_width = names[0].len().min(width.saturating_sub(GAP.len() + states[0].len()));
    let styles = [Some(Style::Bold)].into_iter().chain(rows.iter().map(style_of));

    let mut lines = Vec::new();
    for ((name, state), style) in names.iter().zip(&states).zip(styles) {
        let mut name = name.trim_end();
        // It is kept whole, since `check` takes it.
        if name.len() > name_width {
            lines.push(fit(name, width));
            name = "";
        }
        let line = fit(format!("{name:name_width$}{GAP}{state}").trim_end(), width);
        lines.push(style.map_or(line.clone(), |style| paint(style, &line)));
    }
    for (cause, sharers) in by_cause(rows) {
        lines.push(String::new());
        lines.extend(explain(&cause, &sharers, has_namespaces, width));
    }
    lines.join("\n") + "\n"
}

fn style_of(row: &Row) -> Option<Style> {
    match row.can_scale {
        Some(false) => Some(Style::Red),
        _ => row.cause.as_ref().map(|_| Style::Yellow),
    }
}

/// The columns that name a pool, under their heading. All are as long.
fn names(rows: &[Row], has_namespaces: bool) -> Vec<String> {
    let mut table = vec![vec!["NAMESPACE".to_owned(), "NAME".to_owned()]];
    table.extend(rows.iter().map(|row| vec![row.namespace.clone(), row.name.clone()]));
    if !has_namespaces {
        for cells in &mut table {
            cells.remove(0);
        }
    }
    aligned(&table)
}

/// The same for the columns that tell its state.
fn states(rows: &[Row]) -> Vec<String> {
    let mut table = vec![STATE_HEADINGS.map(str::to_owned).to_vec()];
    for row in rows {
        let can_scale = match row.can_scale {
            Some(true) => "yes",
            Some(false) => "no",
            None => "unknown",
        };
        let ready = row.machines.map(|counts| format!("{}/{}", counts.ready, counts.wanted));
        let outdated = row.machines.map(|counts| counts.outdated.to_string());
        table.push(vec![
            can_scale.to_owned(),
            format!("{:?}", row.template).to_lowercase(),
            ready.unwrap_or("?".to_owned()),
            outdated.unwrap_or("?".to_owned()),
        ]);
    }
    aligned(&table)
}

fn aligned(table: &[Vec<String>]) -> Vec<String> {
    let width_of = |column: usize| table.iter().map(|cells| cells[column].len()).max().unwrap_or_default();
    let widths: Vec<usize> = (0..table[0].len()).map(width_of).collect();
    let mut lines = Vec::new();
    for cells in table {
        let padded = cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}"));
        lines.push(padded.collect::<Vec<String>>().join(GAP));
    }
    lines
}

/// A cause and its fix.
type Cause = (String, Option<String>);

/// The pools that share each cause. Two are the same if they differ only in their pools' own names.
fn by_cause(rows: &[Row]) -> IndexMap<Cause, Vec<&Row>> {
    let mut groups: IndexMap<Cause, Vec<&Row>> = IndexMap::new();
    for row in rows {
        if let Some(cause) = &row.cause {
            let fix = row.fix.as_ref().map(|fix| without_names(fix, row));
            groups.entry((without_names(cause, row), fix)).or_default().push(row);
        }
    }
    groups
}

fn without_names(text: &str, row: &Row) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w-]+").expect("the pattern is valid"));
    let own_names = [
        (&row.name, "<name>"),
        (&row.cluster, "<cluster>"),
        (&row.namespace, "<namespace>"),
    ];
    let generalise = |found: &Captures<'_>| {
        for (own, placeholder) in own_names {
            if let Some(rest) = found[0].strip_prefix(own.as_str())
                && !own.is_empty()
                && (rest.is_empty() || rest.starts_with('-'))
            {
                return format!("{placeholder}{rest}");
            }
        }
        found[0].to_owned()
    };
    NAME.replace_all(text, generalise).into_owned()
}

fn explain(general: &Cause, sharers: &[&Row], has_namespaces: bool, width: usize) -> Vec<String> {
    let first = sharers[0];
    let is_word_for_word = sharers
        .iter()
        .all(|row| row.cause == first.cause && row.fix == first.fix);
    let (cause, fix) = if is_word_for_word {
        (first.cause.as_deref().unwrap_or_default(), &first.fix)
    } else {
        (general.0.as_str(), &general.1)
    };
    let name_of = |row: &&Row| {
        if has_namespaces {
            format!("{}/{}", row.namespace, row.name)
        } else {
            row.name.clone()
        }
    };
    let pools: Vec<String> = sharers.iter().map(name_of).collect();

    let mut lines = vec![paragraph(&paint(Style::Bold, "cause: "), cause, width)];
    lines.extend(fix.iter().map(|fix| paragraph("fix:   ", fix, width)));
    lines.push(paragraph("pools: ", &pools.join(", "), width));
    lines
}
