//! trustd restarts once for each change, and no rollout begins before it has.

use super::*;

const ROLLING: &str = "rollout: onChange\n";
const NEW_TOKEN: &str = "r0tate.new0talos0token0";
const HELD: &str = "any rollout is held";

/// A pool that rolls on each change, and whose PKI is the parent chart's.
fn served_site() -> Site<'static> {
    let site = STAND.site();
    site.make_healthy();
    site.put_deployment(TEMPLATE);
    site.finish_restart();
    site.apply(ROLLING).did("created");
    site
}

fn change_token(site: &Site) {
    site.patch("Secret", TALOS_SECRETS, json!({"stringData": {"token": NEW_TOKEN}}));
}

fn restarts(site: &Site) -> usize {
    let writes = site.writes();
    writes
        .iter()
        .filter(|write| write.contains("kamajicontrolplanes/"))
        .count()
}

fn can_scale(site: &Site) -> Value {
    run_without_file(site, "status -o json").json()["pools"][0]["canScale"].take()
}

#[test]
fn an_ordinary_run_restarts_nothing() {
    let site = served_site();
    site.move_address();
    site.patch(
        "Secret",
        TALOS_SECRETS,
        json!({"stringData": {"bootstrapToken": "r0tate.new0bootstrap000"}}),
    );

    assert_eq!(site.apply(ROLLING).did("replaced").json()["rollout"], true);

    assert_eq!(restarts(&site), 0);
}

#[test]
#[ignore = "slow: waits for two rollouts"]
fn the_rollout_waits_for_each_stage_of_the_restart_in_a_job_and_in_watch() {
    each_row_at_once(["apply", "watch"], |command| {
        let site = served_site();
        site.least_account("least", &format!("{ROLLING}certSANs: never"));
        change_token(&site);
        site.assert_no_writes(|| {
            site.dry_run(ROLLING)
                .run()
                .says("would restart trustd")
                .says("would roll")
        });

        let mut agent = site.agent(command, ROLLING).by_account("least").start();
        agent.await_log(HELD);
        assert_eq!(site.config()["machine"]["token"], NEW_TOKEN);
        assert_eq!(can_scale(&site), Value::Null);

        // The status is still that of the old Pods.
        site.begin_restart();
        assert_eq!(can_scale(&site), Value::Null);
        site.set_status("Deployment", RELEASE, json!({"observedGeneration": 2, "replicas": 2}));
        assert_eq!(can_scale(&site), Value::Null);
        site.set_status("Deployment", RELEASE, json!({"replicas": 1, "availableReplicas": 0}));
        assert_eq!(can_scale(&site), Value::Null);
        assert_eq!(site.rollout_trigger(), Value::Null);

        site.finish_restart();
        agent.await_log("done: roll");
        assert_eq!(can_scale(&site), true);
        assert_eq!(restarts(&site), 1);
        assert!(!agent.log().contains(NEW_TOKEN));
    });
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn any_number_of_pools_cause_one_restart() {
    let site = site_without_pki();
    // The second only reads the PKI, and the third does not even know where trustd's certificate is.
    let pools = [PKI, "pool: md1", "pool: md2\nsources: {trustdSecret: elsewhere}"];
    let apply_all = || each_row_at_once(pools, |values| drop(site.apply(values).exits(0)));
    each_row(pools, |values| drop(site.apply(values).did("created")));
    let address_of_own = format!("{PKI}pool: md3\nsubstrate: other\nnetwork: {{apiserverAddress: 192.0.2.7}}");
    site.apply(&address_of_own).says(RESTART);
    apply_all();
    assert_eq!(restarts(&site), 1);

    change_token(&site);
    apply_all();
    apply_all();

    assert_eq!(restarts(&site), 2);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_kill_just_before_the_restart_does_not_lose_it() {
    let new_ca = |site: &Site| put_talos_ca(site, &[&site.talos_ca, &talosctl_ca("new")], &site.talos_ca.key);
    let lose_certificate = |site: &Site| site.delete("Secret", TRUSTD);
    let rows: [fn(&Site); 3] = [change_token, new_ca, lose_certificate];
    each_row(rows, |change| {
        let site = STAND.site();
        site.apply(PKI).did("created");
        change(&site);

        apply_intercepted(&site, PKI, kill_at(|call| call.writes("PATCH", "kamajicontrolplanes")));
        assert_eq!(site.pod_annotations(), Value::Null);

        site.apply(PKI).did("configured").says(RESTART);
        site.assert_no_writes(|| site.apply(PKI).did("unchanged"));
    });
}

#[test]
#[ignore = "slow: waits out the grace for a new Role"]
fn without_the_right_to_restart_the_template_is_written_and_the_rollout_is_held() {
    let site = served_site();
    site.account("old", "", ROLLING, without("patch", "kamajicontrolplanes", RELEASE));
    change_token(&site);

    site.apply_as("old", ROLLING).failed(5, "Forbidden").says(HELD);
    assert_eq!(site.config()["machine"]["token"], NEW_TOKEN);
    let again = site.apply_as("old", ROLLING).failed(5, "Forbidden").json();
    assert_eq!(site.rollout_trigger(), Value::Null);
    assert_eq!(can_scale(&site), Value::Null);

    site.run_kubectl_command_in(again["message"].text());
    site.finish_restart();
    assert_eq!(site.apply_as("old", ROLLING).exits(0).json()["rollout"], true);
}

#[test]
#[ignore = "slow: waits out the grace for a new Role"]
fn without_the_right_to_read_the_deployment_the_rollout_is_held() {
    let site = served_site();
    site.account("old", "", ROLLING, without("get", "deployments", RELEASE));
    change_token(&site);

    let held = site.apply_as("old", ROLLING).failed(5, "Forbidden");

    held.says(HELD).says("get deployments.apps").says(RESTART);
    assert_eq!(site.rollout_trigger(), Value::Null);
}

#[test]
fn a_new_ca_restarts_trustd_only_once_its_certificate_has_been_reissued() {
    let site = served_site();
    let new = Identity::authority("new");
    put_talos_ca(&site, &[&new], &new.key);

    let mut agent = site.start_apply(ROLLING);
    agent.await_log("holds no certificate for trustd");
    assert_eq!(restarts(&site), 0);
    site.put_secret(TRUSTD, &[("tls.crt", &new.issue(&[&site.host()]).certificate)]);
    agent.await_log("trustd has yet to restart");
    assert_eq!(site.rollout_trigger(), Value::Null);
    site.finish_restart();

    assert_eq!(agent.finish().did("replaced").json()["rollout"], true);
    assert_eq!(restarts(&site), 1);
}

#[test]
fn a_reordered_bundle_restarts_trustd_and_rolls_nothing() {
    let site = STAND.site();
    let new = Identity::authority("new");
    site.put_deployment(TEMPLATE);
    put_talos_ca(&site, &[&site.talos_ca, &new], &site.talos_ca.key);
    site.apply(ROLLING).did("created");
    let before = site.template();

    put_talos_ca(&site, &[&new, &site.talos_ca], &new.key);

    site.apply(ROLLING).did("configured").says(RESTART);
    assert_eq!(site.template(), before);
    assert_eq!(site.rollout_trigger(), Value::Null);
}

#[test]
fn the_next_server_side_apply_of_the_control_plane_meets_no_conflict() {
    let site = served_site();
    let apply_as_helm = |annotations: Value| {
        let control_plane = json!({
            "apiVersion": site.stand.crds.api_version(CONTROL_PLANE),
            "kind": CONTROL_PLANE,
            "metadata": {"name": RELEASE},
            "spec": {"deployment": {"podAdditionalMetadata": {"annotations": annotations}}},
        });
        let path = format!("{}?fieldManager=helm", site.path(CONTROL_PLANE, RELEASE));
        let (status, answer) = site
            .admin
            .request("PATCH", &path, "application/apply-patch+yaml", &control_plane);
        assert_eq!(status, 200, "{answer}");
    };
    change_token(&site);
    site.apply("").says(RESTART);
    let ours = site.pod_annotations()["talos-reconcile/trustd"].take();

    apply_as_helm(json!({"example.com/team": "a"}));
    apply_as_helm(json!({"example.com/team": "b"}));

    assert_eq!(
        site.pod_annotations(),
        json!({"example.com/team": "b", "talos-reconcile/trustd": ours})
    );
}
