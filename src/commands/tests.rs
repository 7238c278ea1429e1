//! What holds across commands.

use std::time::Duration;

use futures::future::join_all;
use stand::{Crds, Stand};

use crate::agent::execute::Action;
use crate::agent::gather::IfMissing;
use crate::agent::reconcile::reconcile;
use crate::client::Api;
use crate::client::{Deadline, connect};
use crate::commands::check::{Depth, Subject, TemplateState, check};
use crate::fixtures;

#[test]
fn several_pools_share_one_process_and_one_connection() {
    let stand = Stand::start(Crds::default());
    let sites = [stand.site(), stand.site()];
    let pool = |site: usize, name: &str| fixtures::pool(&format!("pool: {name}\nnamespace: {}", sites[site].namespace));
    let pools = [pool(0, "md0"), pool(0, "md1"), pool(1, "md0")];
    let kubeconfig = sites[0].folder.join("kubeconfig");

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.unwrap().block_on(async {
        let config = connect::config(Some(&kubeconfig), None).await.unwrap();
        let deadline = Deadline::after(Duration::from_mins(2), tokio::sync::watch::channel(false).1);
        let api = Api::new(connect::transport(config).unwrap(), deadline, false);

        let runs = join_all(pools[1..].iter().map(|pool| reconcile(&api, pool, IfMissing::Fail))).await;
        for (run, pool) in runs.iter().zip(&pools[1..]) {
            assert_eq!(run.report.action(), Action::Created, "{:?}", run.report.failure);
            assert_eq!(run.report.template.as_ref(), Some(&pool.names.template));
            assert_eq!(run.report.outcome.changes.len(), 1, "its own template");
        }

        let subjects = pools.map(Subject::given);
        let depth = Depth::Full {
            account: None,
            probes: false,
        };
        let diagnoses = join_all(subjects.iter().map(|subject| check(&api, subject, depth))).await;
        let states: Vec<TemplateState> = diagnoses.iter().map(|diagnosis| diagnosis.template).collect();
        assert_eq!(
            states,
            [TemplateState::Missing, TemplateState::Current, TemplateState::Current]
        );
    });
}
