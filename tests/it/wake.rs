//! Waking the deployment once its missing template exists. The end-to-end tests show that this ends its wait.

use crate::harness::*;

const WAKE: &str = "patch machinedeployments/kubernetes-demo-md0";
const OFF: &str = "wakeDeployment: false";

fn waiting_site() -> Site<'static> {
    let site = STAND.site();
    site.put_deployment(TEMPLATE);
    site
}

fn woken_at(site: &Site) -> Value {
    site.object("MachineDeployment", TEMPLATE)["metadata"]["annotations"]["talos-reconcile/woken-at"].take()
}

fn wakes(call: &Call) -> bool {
    call.writes("PATCH", "machinedeployments")
}

#[test]
fn each_create_wakes_at_once_and_changes_only_an_annotation() {
    let site = waiting_site();
    site.least_account("least", "");
    let spec = site.object("MachineDeployment", TEMPLATE)["spec"].take();

    let writes = site.writes_of(|| {
        site.apply_as("least", "").did("created").says("wake MachineDeployment");
    });

    assert_eq!(writes[..2], ["patch talosconfigtemplates/kubernetes-demo-md0", WAKE]);
    assert_eq!(site.object("MachineDeployment", TEMPLATE)["spec"], spec);
    let first_wake = woken_at(&site);
    site.delete(KIND, TEMPLATE);
    site.apply_as("least", "").did("created");
    assert_ne!(woken_at(&site), first_wake);
}

#[test]
fn nothing_else_wakes() {
    let site = waiting_site();
    site.shell_template(|_| {});

    site.apply("").did("configured");
    site.assert_no_writes_or_events(|| site.apply("").did("unchanged"));
    site.apply(CHANGED).did("replaced");

    assert_eq!(woken_at(&site), Value::Null);
}

#[test]
fn a_deployment_that_is_paused_or_names_another_template_is_left_alone() {
    let paused = waiting_site();
    paused.set_pause_annotation("MachineDeployment", TEMPLATE, Some(""));
    let elsewhere = STAND.site();
    elsewhere.put_deployment("another");

    for site in [paused, elsewhere] {
        let report = site.apply("").did("created").json();
        assert_eq!(report["warnings"], json!([]));
        assert_eq!(woken_at(&site), Value::Null);
    }
}

#[test]
fn the_dry_run_shows_the_step() {
    let site = waiting_site();
    site.reader_account("reader", "");

    let predicted = site.dry_run("").json().run().did("created").json();
    let unchecked = site.dry_run("").by_account("reader").run();

    unchecked.exits(0).says("would wake MachineDeployment");
    site.assert_untouched();
    assert_eq!(site.apply("").did("created").json()["changes"], predicted["changes"]);
}

#[test]
fn one_key_turns_the_wake_off() {
    let site = waiting_site();

    site.apply(OFF).did("created");

    assert_eq!(woken_at(&site), Value::Null);
    let read_only = format!("{OFF}\nrollout: never");
    site.agent("permissions", &read_only)
        .run()
        .says("get, list, watch machinedeployments");
}

#[test]
#[ignore = "slow: waits for a request to time out"]
fn a_wake_that_keeps_failing_does_not_fail_the_run() {
    each_row_at_once([Fault::Status(403), Fault::Status(503), Fault::Hang], |fault| {
        let site = waiting_site();

        let finished = apply_intercepted(&site, ALL_SANS, inject(fault, wakes));

        finished.did("created").says("was not woken");
        assert_eq!(site.cert_sans().len(), 3);
    });
}

#[test]
fn neither_a_lost_reply_nor_a_signal_nor_a_busy_deployment_loses_the_wake() {
    each_row_at_once(["lost reply", "signal", "status update"], |harm| {
        let site = waiting_site();
        let controller = site.clone();
        let is_first_create = once();

        apply_intercepted(&site, "", move |call, pid| {
            match harm {
                "lost reply" if call.creates_template() && is_first_create() => return Fault::LoseReply,
                "signal" if call.path.contains("machinedeployments") && controller.get(KIND, TEMPLATE).is_some() => {
                    signal(pid, "TERM")
                }
                "status update" if wakes(call) => {
                    controller.set_status("MachineDeployment", TEMPLATE, json!({"phase": call.body}));
                }
                _ => {}
            }
            Fault::None
        });

        assert!(woken_at(&site).is_string());
    });
}

#[test]
fn a_kill_between_the_create_and_the_wake_loses_nothing() {
    let site = waiting_site();
    assert_eq!(apply_intercepted(&site, "", kill_at(wakes)).code, None);
    assert_eq!(woken_at(&site), Value::Null);

    site.apply("").did("configured").says("wake MachineDeployment");

    site.assert_no_writes_or_events(|| site.apply("").did("unchanged"));
}
