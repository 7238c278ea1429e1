//! What a pool's findings add up to.

use std::collections::BTreeMap;

use super::{Finding, State, Status, Topic};

/// All the findings on one pool.
#[derive(Default)]
pub struct Verdict {
    /// In the order of the way to a Node.
    pub findings: Vec<Finding>,
    pub steps: BTreeMap<Topic, State>,
}

impl Verdict {
    /// That of the worst step.
    pub fn state(&self) -> State {
        self.steps.values().max().copied().unwrap_or_default()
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
    use crate::commands::check::Findings;
    use crate::fixtures::assert_rows;
    use crate::support::failure::Reason;

    type Find = fn(&mut Findings);

    #[test]
    fn yes_needs_evidence_for_every_step() {
        let rows: [(&str, Find, State); 7] = [
            ("forgotten", |_| {}, State::Unknown),
            ("only a detail", |found| found.ok("a"), State::Unknown),
            ("only a fault", |found| found.fault("a", ""), State::Unknown),
            ("shown", |found| found.holds("a"), State::Holds),
            ("broken", |found| found.broken("a", ""), State::Broken),
            (
                "shown only in part",
                |found| {
                    found.unknown("a", "");
                    found.holds("b");
                },
                State::Unknown,
            ),
            (
                "shown, beside a topic that is no step",
                |found| {
                    found.holds("a");
                    found.about(Topic::Flux).unknown("b", "");
                },
                State::Holds,
            ),
        ];
        assert_rows(rows.map(|(name, find, expected)| {
            let mut found = Findings::asking(&[Topic::Service, Topic::Template]);
            found.about(Topic::Service).holds("the Service");
            find(found.about(Topic::Template));
            let verdict = found.finish();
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
        let finds: [Find; 6] = [
            |found| found.about(Topic::Template).ok("fine"),
            |found| found.about(Topic::Template).warning("a doubt", ""),
            |found| found.about(Topic::Template).unknown("no evidence", ""),
            |found| found.about(Topic::Permissions).fault("the caller's fault", ""),
            |found| found.about(Topic::Template).fault("the pool's fault", ""),
            |found| found.about(Topic::Trustd).broken("a broken step", ""),
        ];
        let leader_of_first = |count: usize| {
            let mut found = Findings::asking(&[Topic::Template]);
            found.about(Topic::Template).holds("shown");
            finds[..count].iter().for_each(|find| find(&mut found));
            let verdict = found.finish();
            verdict
                .leading()
                .map(|finding| finding.message.clone())
                .unwrap_or_default()
        };

        let leaders = [
            "",
            "a doubt",
            "no evidence",
            "the caller's fault",
            "the pool's fault",
            "a broken step",
        ];
        assert_eq!([1, 2, 3, 4, 5, 6].map(leader_of_first), leaders);
    }

    #[test]
    fn only_a_failure_of_the_pool_breaks_a_step() {
        let rows = [
            ("forbidden", Reason::Forbidden, (Status::Warning, State::Unknown)),
            ("unavailable", Reason::Unavailable, (Status::Fault, State::Unknown)),
            ("unusable", Reason::UnusableInput, (Status::Fault, State::Broken)),
        ];
        assert_rows(rows.map(|(name, reason, expected)| {
            let mut found = Findings::asking(&[Topic::Service]);
            found.about(Topic::Service).failure(&reason.because("a", "b"), true);
            let verdict = found.finish();
            (name, (verdict.findings[0].status, verdict.state()), expected)
        }));
    }

    #[test]
    fn a_repeated_message_is_kept_once_and_may_become_a_broken_step() {
        let mut found = Findings::default();
        found.about(Topic::Crds).fault("no CRD", "");
        found.about(Topic::Template).broken("no CRD", "");

        let findings = found.finish().findings;
        assert_eq!(findings.len(), 1);
        assert_eq!(findings[0].shows, Some(State::Broken));
    }
}
