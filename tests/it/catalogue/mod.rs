//! Broken pools, each with the one finding that must lead, and healthy ones that must have none.
//!
//! `tests/e2e/diagnosis.rs` has those whose state the real controllers write.

mod machines;
mod tenant;

use crate::check::{healthy_site, put_machine, put_machine_with};
use crate::harness::*;

const CAN_SCALE: Option<bool> = Some(true);
const CANNOT_SCALE: Option<bool> = Some(false);
const UNKNOWN: Option<bool> = None;
const LONG_AGO: &str = "2020-01-01T00:00:00Z";

/// The leading finding as `status check: part of the message`, whether the pool can scale, and what breaks it.
type Row = (&'static str, Option<bool>, fn(&Site));

fn discoverable_site() -> Site<'static> {
    let site = healthy_site();
    put_pool_file(&site, "md0", "");
    site
}

#[track_caller]
fn assert_check_leads_with(site: &Site, expected: &str) -> Value {
    let report = run_without_file(site, &format!("check {TEMPLATE} -o json"));
    let leading = report.json()["leading"].take();
    let (heading, words) = expected.split_once(": ").unwrap();
    assert_eq!(
        format!("{} {}", leading["status"].text(), leading["check"].text()),
        heading,
        "{leading}"
    );
    assert!(leading["message"].text().contains(words), "{leading}");
    report.exits(i32::from(heading.starts_with("fault")));
    leading
}

fn assert_catalogue(rows: &[Row]) {
    stand::in_parallel(rows, 3, |(expected, can_scale, harm)| {
        let site = discoverable_site();
        harm(&site);

        assert_check_leads_with(&site, expected);
        let status = run_without_file(&site, "status -o json").exits(i32::from(*can_scale != CAN_SCALE));

        let row = &status.json()["pools"][0];
        let (_, words) = expected.split_once(": ").unwrap();
        assert_eq!(row["canScale"].as_bool(), *can_scale, "{row}");
        assert!(row["cause"].text().contains(words), "{row}");
    });
}

fn set_ports(site: &Site, ports: Value) {
    site.patch("Service", RELEASE, json!({"spec": {"ports": ports}}));
}

fn set_token(site: &Site, key: &str, token: &str) {
    site.patch("Secret", TALOS_SECRETS, json!({"data": {key: encode(token)}}));
}

fn put_stuck_machine(site: &Site, phase: &str, condition: &str, message: &str) {
    let conditions = json!([{"type": condition, "status": "False", "message": message}]);
    let status = json!({"phase": phase, "lastUpdated": LONG_AGO, "v1beta2": {"conditions": conditions}});
    put_machine_with(site, "stuck", TEMPLATE, status);
}

fn refusal_by_kamaji() -> Value {
    let refusal = condition("TenantControlPlaneCreated", "False", LONG_AGO, "a minor was skipped");
    json!([condition("Paused", "False", LONG_AGO, ""), refusal])
}

fn condition(name: &str, status: &str, since: &str, message: &str) -> Value {
    json!({"type": name, "status": status, "lastTransitionTime": since, "message": message})
}

/// Stores a Job of the chart's for this pool.
fn put_job(site: &Site, pool: &str, mut status: Value) {
    let labels = json!({"cluster.x-k8s.io/cluster-name": RELEASE, "talos-reconcile/pool": pool});
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "agent", "image": "agent"}]});
    site.put(
        "Job",
        pool,
        json!({"metadata": {"labels": labels}, "spec": {"template": {"spec": pod}}}),
    );
    status["startTime"] = LONG_AGO.into();
    site.set_status("Job", pool, status);
}

fn failed_job() -> Value {
    let failure = |name| condition(name, "True", LONG_AGO, "Container agent failed with exit code 2");
    json!({"failed": 1, "conditions": [failure("FailureTarget"), failure("Failed")]})
}

fn set_replicas(site: &Site, replicas: u32) {
    site.patch("MachineDeployment", TEMPLATE, json!({"spec": {"replicas": replicas}}));
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_broken_control_plane() {
    assert_catalogue(&[
        ("fault paused: Cluster", CANNOT_SCALE, |site| {
            site.set_cluster_paused(true)
        }),
        ("fault inputs: Service ", CANNOT_SCALE, |site| {
            site.delete("Service", RELEASE);
        }),
        ("fault service: lacks the apiserver's port 6443", CANNOT_SCALE, |site| {
            set_ports(site, json!([{"name": "a", "port": 443}, {"name": "b", "port": 50001}]));
        }),
        ("fault service: lacks trustd's port 50001", CANNOT_SCALE, |site| {
            set_ports(site, json!([{"port": 6443}]))
        }),
        (
            "fault service: lacks trustd's port 50001 for TCP",
            CANNOT_SCALE,
            |site| {
                set_ports(
                    site,
                    json!([{"name": "a", "port": 6443}, {"name": "b", "port": 50001, "protocol": "UDP"}]),
                )
            },
        ),
        ("fault service: leads to \"nowhere\"", CANNOT_SCALE, |site| {
            set_ports(
                site,
                json!([{"name": "a", "port": 6443}, {"name": "b", "port": 50001, "targetPort": "nowhere"}]),
            )
        }),
        ("warning service: leads to 50002", UNKNOWN, |site| {
            set_ports(
                site,
                json!([{"name": "a", "port": 6443}, {"name": "b", "port": 50001, "targetPort": 50002}]),
            )
        }),
        (
            "fault trustd: has a key that is not its certificate's",
            CANNOT_SCALE,
            |site| {
                site.patch(
                    "Secret",
                    TRUSTD,
                    json!({"stringData": {"tls.key": Identity::authority("other").key}}),
                );
            },
        ),
        ("fault apiserver: has no ready replica", CANNOT_SCALE, |site| {
            site.set_status(CONTROL_PLANE, RELEASE, json!({"replicas": 2, "readyReplicas": 0}));
        }),
        ("fault apiserver: Cluster API has not reached", CANNOT_SCALE, |site| {
            let probe = condition(
                "RemoteConnectionProbe",
                "False",
                LONG_AGO,
                "Remote connection probe failed",
            );
            site.set_status("Cluster", RELEASE, json!({"v1beta2": {"conditions": [probe]}}));
        }),
        ("fault trustd: has no signer's sidecar", CANNOT_SCALE, |site| {
            site.patch(CONTROL_PLANE, RELEASE, json!({"spec": {"deployment": null}}));
        }),
        ("fault trustd: tls-cert does not exist", UNKNOWN, |site| {
            site.delete("Secret", TRUSTD)
        }),
        ("fault trustd: tls-cert does not exist", CANNOT_SCALE, |site| {
            let volumes = json!([{"name": "tls", "secret": {"secretName": TRUSTD}}]);
            site.patch(
                CONTROL_PLANE,
                RELEASE,
                json!({"spec": {"deployment": {"extraVolumes": volumes}}}),
            );
            site.delete("Secret", TRUSTD)
        }),
        ("warning trustd: mounts other volumes than", UNKNOWN, |site| {
            let volumes = json!([{"name": "tls", "secret": {"secretName": "another"}}]);
            site.patch(
                CONTROL_PLANE,
                RELEASE,
                json!({"spec": {"deployment": {"extraVolumes": volumes}}}),
            );
        }),
        ("fault paused: is being deleted", CANNOT_SCALE, |site| {
            site.add_finalizer(CONTROL_PLANE, RELEASE);
            site.delete(CONTROL_PLANE, RELEASE);
        }),
        ("fault inputs: kubernetes-demo does not exist", CANNOT_SCALE, |site| {
            site.delete("Cluster", RELEASE)
        }),
        ("warning apiserver: does not say whether it is ready", UNKNOWN, |site| {
            site.set_status(CONTROL_PLANE, RELEASE, json!({"ready": null}))
        }),
        (
            "fault apiserver: ready, but TenantControlPlaneCreated has been false for",
            CAN_SCALE,
            |site| {
                site.set_status(CONTROL_PLANE, RELEASE, json!({"conditions": refusal_by_kamaji()}));
            },
        ),
        ("fault apiserver: d: a minor was skipped", CANNOT_SCALE, |site| {
            let status = json!({"version": "v1.33.1", "conditions": refusal_by_kamaji()});
            site.set_status(CONTROL_PLANE, RELEASE, status);
        }),
        (
            "fault apiserver: is not ready: Available has been false: no datastore",
            CANNOT_SCALE,
            |site| {
                let conditions = json!([{"type": "Available", "status": "False", "message": "no datastore"}]);
                site.set_status(
                    CONTROL_PLANE,
                    RELEASE,
                    json!({"ready": false, "conditions": conditions}),
                );
            },
        ),
        ("warning apiserver: \"api.example.com:443\"", CAN_SCALE, |site| {
            site.set_cert_sans(&["api.example.com:443"])
        }),
        ("fault apiserver: \"https://api.example.com\"", CANNOT_SCALE, |site| {
            site.set_cert_sans(&["https://api.example.com"]);
            site.set_status(CONTROL_PLANE, RELEASE, json!({"ready": false}));
        }),
    ]);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_broken_template() {
    assert_catalogue(&[
        ("fault template: is missing", CANNOT_SCALE, |site| {
            site.delete(KIND, TEMPLATE)
        }),
        ("fault template: is being deleted", CANNOT_SCALE, |site| {
            site.add_finalizer(KIND, TEMPLATE);
            site.delete(KIND, TEMPLATE);
        }),
        ("fault inputs: talos-ca does not exist", CANNOT_SCALE, |site| {
            site.delete(KIND, TEMPLATE);
            site.delete("Secret", TALOS_CA);
        }),
        ("fault inputs: talos-ca does not exist", UNKNOWN, |site| {
            site.delete("Secret", TALOS_CA)
        }),
        ("fault template: the apiserver address in", CANNOT_SCALE, |site| {
            drop(site.move_address())
        }),
        ("fault template: the Kubernetes CA in", CANNOT_SCALE, |site| {
            site.put_secret(KUBERNETES_CA, &[("ca.crt", &Identity::authority("new").certificate)]);
        }),
        ("fault template: the bootstrap token in", CANNOT_SCALE, |site| {
            set_token(site, "bootstrapToken", "zzzzzz.zzzzzzzzzzzzzzzz");
        }),
        ("fault template: the Talos token in", CANNOT_SCALE, |site| {
            set_token(site, "token", "zzzzzz.zzzzzzzzzzzzzzzz")
        }),
        (
            "fault job: d: Container agent failed with exit code 2",
            CAN_SCALE,
            |site| put_job(site, "md0", failed_job()),
        ),
        (
            "fault job: is still trying, after 3 failed Pods",
            CANNOT_SCALE,
            |site| {
                site.delete(KIND, TEMPLATE);
                put_job(site, "md0", json!({"failed": 3}))
            },
        ),
        ("fault template: has drifted", CAN_SCALE, |site| {
            put_pool_file(site, "md0", CHANGED)
        }),
        ("fault pool: did you mean instanceType?", CAN_SCALE, |site| {
            put_pool_file(site, "md0", "instancetype: a")
        }),
    ]);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_broken_deployment() {
    assert_catalogue(&[
        ("fault deployment: is paused", CAN_SCALE, |site| {
            site.patch("MachineDeployment", TEMPLATE, json!({"spec": {"paused": true}}));
        }),
        ("fault deployment: is paused", CANNOT_SCALE, |site| {
            site.set_pause_annotation("MachineDeployment", TEMPLATE, Some(""));
        }),
        (
            "fault infrastructure: infrastructureRef dangles",
            CANNOT_SCALE,
            |site| {
                site.delete("KubevirtMachineTemplate", TEMPLATE);
            },
        ),
        (
            "fault deployment: says v1.34.9, but its template runs kubelet v1.35.6",
            CAN_SCALE,
            |site| {
                put_pool_file(site, "md0", "version: v1.35.6");
                site.set_deployment_version("v1.34.9");
            },
        ),
        (
            "fault deployment: says v1.36.0, and Cluster API makes no such",
            CANNOT_SCALE,
            |site| {
                site.set_deployment_version("v1.36.0");
            },
        ),
        ("fault infrastructure: d: no load balancer", CANNOT_SCALE, |site| {
            let unready = condition("InfrastructureReady", "False", LONG_AGO, "no load balancer");
            site.set_status("Cluster", RELEASE, json!({"conditions": [unready]}));
        }),
        ("fault machines: has 0 of its 2 Machines", UNKNOWN, |site| {
            set_replicas(site, 2)
        }),
    ]);
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_healthy_pool_has_no_finding() {
    type Variant = (&'static str, fn(&Site));
    let rows: [Variant; 7] = [
        ("with no Machines", |_| {}),
        ("with a running Machine", |site| {
            set_replicas(site, 1);
            put_machine(site, "running", TEMPLATE);
        }),
        ("beside another pool's failed Job", |site| {
            put_job(site, "md1", failed_job())
        }),
        ("without an infrastructure cluster", |site| {
            let unknown = condition(
                "InfrastructureReady",
                "Unknown",
                LONG_AGO,
                "Please check controller logs",
            );
            site.set_status("Cluster", RELEASE, json!({"conditions": [unknown]}));
        }),
        ("without a pool file", |site| site.delete("Secret", "md0-agent")),
        ("with a hashed name", |site| {
            let values = "template: {name: kubernetes-demo-md0-a1b2c3}";
            site.apply(values).did("created");
            site.put_deployment("kubernetes-demo-md0-a1b2c3");
            put_pool_file(site, "md0", values);
        }),
        ("with a ready control plane and wildcards", |site| {
            site.set_status(CONTROL_PLANE, RELEASE, json!({"ready": true, "version": "v1.35.6"}));
            site.set_cert_sans(&["*.Example.com", "2001:db8::1"]);
            put_pool_file(site, "md0", "certSANs: never");
        }),
    ];
    each_row(rows, |(_, arrange)| {
        let site = discoverable_site();
        arrange(&site);

        let report = run_without_file(&site, &format!("check {TEMPLATE} -o json"))
            .exits(0)
            .omits("HelmRelease ");
        let status = run_without_file(&site, "status -o json").exits(0);

        assert_eq!(report.json()["leading"], Value::Null);
        let row = &status.json()["pools"][0];
        assert_eq!((&row["cause"], row["template"].text()), (&Value::Null, "current"));
    });
}
