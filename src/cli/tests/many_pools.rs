//! What holds across commands.

use std::time::Duration;

use futures::future::join_all;
use stand::relay::{Front, Relay};
use stand::{Crds, Stand};

use crate::agent::driver::{Driver, Mode};
use crate::agent::execute::Action;
use crate::diagnose::{Depth, Subject, TemplateState, check};
use crate::fixtures;
use crate::kube::{Api, Deadline, Objects, connect};

#[test]
fn several_pools_share_one_process_and_one_connection() {
    let stand = Stand::start(Crds::default());
    let sites = [stand.site(), stand.site()];
    let pool = |site: usize, name: &str| fixtures::pool(&format!("pool: {name}\nnamespace: {}", sites[site].namespace));
    let pools = || [pool(0, "md0"), pool(0, "md1"), pool(1, "md0")];
    let relay = Relay::start(Front::Http2, &sites[0].admin.url, &stand.server.ca);
    let kubeconfig = sites[0].write("through-relay", &sites[0].kubeconfig(&relay.url, &sites[0].token));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.unwrap().block_on(async {
        let config = connect::config(Some(&kubeconfig), None).await.unwrap();
        let deadline = Deadline::after(Duration::from_mins(2), tokio::sync::watch::channel(false).1);
        let api = Api::new(connect::transport(config, usize::MAX).unwrap(), deadline, false);

        let load = |_: &_| unreachable!();
        let apply = async |pool| Driver::new(Ok(pool), &load, Mode::Reporting).run(&api).await;
        let runs = join_all(pools().into_iter().skip(1).map(apply)).await;
        for (run, pool) in runs.iter().zip(&pools()[1..]) {
            assert_eq!(run.report.action(), Action::Created, "{:?}", run.report.failure);
            assert_eq!(run.report.template.as_ref(), Some(&pool.names.template));
            assert_eq!(run.report.outcome.changes.len(), 1, "its own template");
        }

        let depth = Depth::Full {
            account: None,
            probes: false,
        };
        let diagnoses = join_all(
            pools().map(async |pool| check(&api, &mut Subject::given(pool), depth, &mut Objects::default()).await),
        )
        .await;
        let states: Vec<TemplateState> = diagnoses.iter().map(|diagnosis| diagnosis.template).collect();
        assert_eq!(
            states,
            [TemplateState::Missing, TemplateState::Current, TemplateState::Current]
        );
    });
    assert_eq!(relay.connections(), 1);
}
