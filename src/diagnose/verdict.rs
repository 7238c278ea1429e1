//! What a pool's findings add up to.
//!
//! A step is unknown until a finding shows that it holds or is broken. So a case that nobody thought of is never a yes.

use std::collections::BTreeMap;

use super::{Finding, Found, State, Status, Topic};

/// All the findings on one pool.
#[derive(Default)]
pub struct Verdict {
    /// In the order of the way to a Node.
    pub findings: Vec<Finding>,
    /// Each step that was asked about, and the worst that was shown of it.
    steps: BTreeMap<Topic, Option<State>>,
}

impl Verdict {
    /// Has no findings yet, so each of the `steps` is unknown.
    pub(super) fn asking(steps: &[Topic]) -> Self {
        Self {
            findings: Vec::new(),
            steps: steps.iter().map(|step| (*step, None)).collect(),
        }
    }

    /// Adds what was found about one topic.
    pub(super) fn add(&mut self, topic: Topic, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            self.add_one(Finding { topic, ..finding });
        }
    }

    /// As [`Self::add`]. A failure other than a read's breaks the topic, if that is a step.
    pub(super) fn try_add(&mut self, topic: Topic, found: Found) {
        let shows = self.steps.contains_key(&topic).then_some(State::Broken);
        self.add(
            topic,
            found.unwrap_or_else(|failure| Finding::of_failure(&failure, shows)),
        );
    }

    fn add_one(&mut self, mut finding: Finding) {
        // Any topic can break the way, but only one that was asked about can hold or be unknown.
        finding
            .shows
            .take_if(|state| *state != State::Broken && !self.steps.contains_key(&finding.topic));
        if finding.shows.is_some() {
            let state = self.steps.entry(finding.topic).or_default();
            *state = finding.shows.max(*state);
            finding.steps.push(finding.topic);
        }
        match self.findings.iter_mut().find(|known| known.message == finding.message) {
            Some(known) => {
                known.shows = finding.shows.max(known.shows);
                known.steps.extend(finding.steps);
            }
            None => self.findings.push(finding),
        }
    }

    /// Puts the findings in the order of their topics, and makes sure that an unknown verdict has a reason.
    pub(super) fn finished(mut self) -> Self {
        let is_explained = self.steps.values().any(|state| *state > Some(State::Holds));
        let unshown = self.steps.iter().find(|(_, state)| state.is_none());
        if !is_explained && let Some((&step, _)) = unshown {
            let problem = format!("nothing shows that the step `{}` holds", step.name());
            self.add(step, [Finding::unknown(problem, "see `check --verbose`")]);
        }
        self.findings.sort_by_key(|finding| finding.topic);
        self
    }

    /// Each step, in the order of the way to a Node.
    pub fn steps(&self) -> impl Iterator<Item = (Topic, State)> {
        self.steps
            .iter()
            .map(|(step, state)| (*step, state.unwrap_or_default()))
    }

    /// That of the worst step.
    pub fn state(&self) -> State {
        self.steps().map(|(_, state)| state).max().unwrap_or_default()
    }

    /// Whether a step holds, and has no fault either.
    pub(super) fn is_sound(&self, step: Topic) -> bool {
        let is_its_fault = |finding: &Finding| finding.topic == step && finding.status == Status::Fault;
        self.steps.get(&step) == Some(&Some(State::Holds)) && !self.findings.iter().any(is_its_fault)
    }

    /// How many findings have this status.
    pub fn count(&self, status: Status) -> usize {
        self.findings.iter().filter(|finding| finding.status == status).count()
    }

    /// The finding that says most: the first broken step, else the first fault, else the first warning.
    pub fn leading(&self) -> Option<&Finding> {
        let rank = |finding: &&Finding| match (finding.shows, finding.status) {
            (Some(State::Broken), _) => 0,
            // The caller's own account is seldom the one that runs `apply`.
            (_, Status::Fault) if finding.topic != Topic::Permissions => 1,
            (_, Status::Fault) => 2,
            (Some(State::Unknown), _) => 3,
            _ => 4,
        };
        let problems = self.findings.iter().filter(|finding| finding.status != Status::Ok);
        problems.min_by_key(rank)
    }

    /// Why the answer is not yes. If it is, the leading finding.
    pub fn cause(&self) -> Option<&Finding> {
        let state = self.state();
        let is_the_reason = |finding: &&Finding| state != State::Holds && finding.shows == Some(state);
        self.findings.iter().find(is_the_reason).or(self.leading())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::assert_rows;
    use crate::support::failure::Reason;

    #[test]
    fn yes_needs_evidence_for_every_step() {
        let rows = [
            ("forgotten", vec![], State::Unknown),
            ("only a detail", vec![Finding::ok("a")], State::Unknown),
            ("only a fault", vec![Finding::fault("a", "")], State::Unknown),
            ("shown", vec![Finding::holds("a")], State::Holds),
            ("broken", vec![Finding::broken("a", "")], State::Broken),
            (
                "shown in part",
                vec![Finding::unknown("a", ""), Finding::holds("b")],
                State::Unknown,
            ),
        ];
        assert_rows(rows.map(|(name, findings, expected)| {
            let mut verdict = Verdict::asking(&[Topic::Service, Topic::Template]);
            verdict.add(Topic::Service, [Finding::holds("the Service")]);
            verdict.add(Topic::Flux, [Finding::unknown("a topic that is no step", "")]);
            verdict.add(Topic::Template, findings);
            let verdict = verdict.finished();
            let has_reason = verdict.cause().is_some_and(|cause| cause.shows == Some(expected));
            (
                name,
                (verdict.state(), has_reason),
                (expected, expected != State::Holds),
            )
        }));
    }

    #[test]
    fn each_finding_leads_those_that_say_less() {
        let findings = [
            (Topic::Template, Finding::warning("a doubt", "")),
            (Topic::Template, Finding::unknown("no evidence", "")),
            (Topic::Permissions, Finding::fault("the caller's fault", "")),
            (Topic::Template, Finding::fault("the pool's fault", "")),
            (Topic::Trustd, Finding::broken("a broken step", "")),
        ];
        let mut verdict = Verdict::asking(&[Topic::Template]);
        verdict.add(Topic::Template, [Finding::holds("shown")]);
        assert_eq!(verdict.leading(), None);

        for (topic, finding) in findings {
            verdict.add(topic, [finding.clone()]);
            assert_eq!(verdict.leading().unwrap().message, finding.message);
        }
    }

    #[test]
    fn only_a_failure_of_the_pool_breaks_a_step() {
        let rows = [
            ("forbidden", Reason::Forbidden, (Status::Warning, State::Unknown)),
            ("unavailable", Reason::Unavailable, (Status::Fault, State::Unknown)),
            ("unusable", Reason::UnusableInput, (Status::Fault, State::Broken)),
        ];
        assert_rows(rows.map(|(name, reason, expected)| {
            let mut verdict = Verdict::asking(&[Topic::Service]);
            verdict.try_add(Topic::Service, Err(reason.because("a", "b")));
            (name, (verdict.findings[0].status, verdict.state()), expected)
        }));
    }

    #[test]
    fn a_repeated_message_is_kept_once_and_may_become_a_broken_step() {
        let mut verdict = Verdict::default();
        verdict.add(Topic::Crds, [Finding::fault("no CRD", "")]);
        verdict.add(Topic::Template, [Finding::broken("no CRD", "")]);

        assert_eq!(verdict.findings.len(), 1);
        assert_eq!(verdict.findings[0].shows, Some(State::Broken));
    }
}
