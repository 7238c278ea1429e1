//! `check` on a terminal: the verdict, the first thing to do, and then the way to a Node.

use super::output::{Style, paint};
use crate::diagnose::{Diagnosis, Finding, State, Status, Topic, Verdict};
use crate::support::terminal::paragraph;

/// With `is_verbose`, it also has the findings that are ok.
pub fn for_terminal(diagnosis: &Diagnosis, is_verbose: bool, width: usize) -> String {
    let verdict = &diagnosis.verdict;
    let mut page = Page {
        lines: Vec::new(),
        width,
    };
    page.verdict(&diagnosis.pool, verdict);

    let mut shown: Vec<&Finding> = verdict.findings.iter().collect();
    shown.retain(|finding| is_verbose || finding.status != Status::Ok);
    page.heading("The way to a Node");
    for (step, state) in verdict.steps() {
        let details: Vec<&Finding> = shown.iter().copied().filter(|finding| is_of(finding, step)).collect();
        page.topic(step, state, &details);
    }

    shown.retain(|finding| !verdict.steps().any(|(step, _)| is_of(finding, step)));
    if !shown.is_empty() {
        page.heading("Beside that");
    }
    for details in shown.chunk_by(|one, next| one.topic == next.topic) {
        page.topic(details[0].topic, State::Holds, details);
    }
    if let Some(origin) = diagnosis.origin.as_ref().filter(|_| !is_verbose) {
        page.lines.push(String::new());
        page.add("", &format!("Note: {origin}."));
    }
    page.lines.join("\n") + "\n"
}

fn is_of(finding: &Finding, step: Topic) -> bool {
    finding.topic == step || finding.steps.contains(&step)
}

struct Page {
    lines: Vec<String>,
    width: usize,
}

impl Page {
    fn add(&mut self, lead: &str, text: &str) {
        self.lines.push(paragraph(lead, text, self.width));
    }

    fn heading(&mut self, text: &str) {
        self.lines.push(String::new());
        self.add("", &paint(Style::Bold, text));
    }

    fn verdict(&mut self, pool: &str, verdict: &Verdict) {
        let cause = verdict.cause();
        let sentence = match (verdict.state(), cause.map(|cause| cause.status)) {
            (State::Broken, _) => format!("{pool} cannot scale."),
            (State::Unknown, _) => format!("It is unknown whether {pool} can scale."),
            (State::Holds, Some(status)) => format!("{pool} can scale, but has a {}.", status.name()),
            (State::Holds, None) => format!("{pool} can scale."),
        };
        self.add(&mark(verdict.state(), cause.is_some()), &paint(Style::Bold, &sentence));
        if let Some(cause) = cause {
            self.add("  cause: ", &cause.message);
            self.fix("  first: ", cause);
        }
    }

    fn topic(&mut self, topic: Topic, state: State, details: &[&Finding]) {
        let has_problem = details.iter().any(|finding| finding.status != Status::Ok);
        // A tick before "paused" would say the opposite.
        let name = if topic == Topic::Paused {
            "cluster"
        } else {
            topic.name()
        };
        self.add(&format!("  {}", mark(state, has_problem)), name);
        for finding in details {
            self.add("    - ", &finding.message);
            self.fix("      fix: ", finding);
        }
    }

    fn fix(&mut self, lead: &str, finding: &Finding) {
        if let Some(fix) = &finding.fix {
            self.add(lead, fix);
        }
    }
}

fn mark(state: State, has_problem: bool) -> String {
    match state {
        State::Broken => paint(Style::Red, "✗ "),
        State::Unknown => paint(Style::Yellow, "? "),
        State::Holds if has_problem => paint(Style::Yellow, "! "),
        State::Holds => paint(Style::Green, "✓ "),
    }
}
