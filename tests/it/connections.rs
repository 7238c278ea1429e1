//! Connections that go silent while new ones work, and connections through a proxy.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use stand::Server;
use stand::relay::{Front, Relay};

use crate::harness::*;

const BOTH_VERSIONS: [Front; 2] = [Front::Http2, Front::Http1];
/// How many objects `watch` follows for the minimal pool.
const WATCHED_OBJECTS: usize = 11;

/// A relay, and behind it a proxy that sees each request.
struct Route {
    relay: Arc<Relay>,
    proxy: Proxy,
}

impl Route {
    fn to(server: &Server, front: Front) -> Self {
        Self::silenced_at(server, front, |_| false)
    }

    /// The first matching request takes effect, but its answer is lost with all established connections.
    fn silenced_at(server: &Server, front: Front, is_moment: fn(&Call) -> bool) -> Self {
        let later_relay: Arc<OnceLock<Arc<Relay>>> = Arc::default();
        let relay_for_rule = Arc::clone(&later_relay);
        let rule = just_before(is_moment, move || relay_for_rule.wait().go_silent());
        let proxy = Proxy::start(server, move |call| rule(call, 0));
        let relay = later_relay.get_or_init(|| Arc::new(Relay::start(front, proxy.url(), &server.ca)));
        Self {
            relay: Arc::clone(relay),
            proxy,
        }
    }

    /// The watch requests that the apiserver has accepted, oldest first.
    fn watches(&self) -> Vec<Call> {
        let mut calls = self.proxy.calls();
        calls.retain(|call| call.path.contains("watch=true") && call.status == Some(200));
        calls
    }

    /// Returns once each object's watch has been accepted this many times.
    fn await_watches(&self, times: usize) {
        eventually("the watches", || self.watches().len() >= times * WATCHED_OBJECTS);
    }
}

/// Starts `watch` on `route`, and returns once it is idle.
fn idle_watcher(site: &Site, route: &Route) -> Running {
    let mut watcher = site.agent("watch", "").connect(&route.relay.url, &site.token).start();
    watcher.await_log("nothing to change");
    route.await_watches(1);
    assert_eq!(route.watches().len(), WATCHED_OBJECTS);
    watcher
}

#[test]
#[ignore = "slow: waits for a request to time out"]
fn a_replace_survives_connections_that_go_silent_at_the_delete() {
    each_row_at_once(BOTH_VERSIONS, |front| {
        let site = STAND.site();
        site.apply("").did("created");
        let route = Route::silenced_at(&STAND.server, front, |call| call.writes("DELETE", TEMPLATE));

        let replace = site.agent("apply", CHANGED).connect(&route.relay.url, &site.token);
        let finished = replace.json().run().did("replaced");

        assert_eq!(site.install_disk(), "/dev/sdb");
        // No other dead connection was tried.
        let after_delete = finished.stderr.split_once("is being replaced").unwrap().1;
        assert_eq!(after_delete.matches("no answer in time").count(), 1, "{after_delete}");
    });
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn the_tenant_gets_a_new_connection_after_a_hang_too() {
    let tenant = Server::start(&[]);
    each_row(BOTH_VERSIONS, |front| {
        let site = STAND.site();
        let route = Route::silenced_at(&tenant, front, |call| call.path.contains("/rolebindings/"));
        let kubeconfig = tenant.kubeconfig(&route.relay.url, &tenant.admin_token, "default");
        let entry = ("super-admin.svc", &*kubeconfig.to_string());
        site.put_secret("kubernetes-demo-admin-kubeconfig", &[entry]);

        let finished = site.apply("bootstrap: {tenant: true}").did("created");

        finished.says("no answer in time; retrying").omits(&tenant.admin_token);
        assert!(route.relay.connections() > 1);
    });
}

#[test]
#[ignore = "slow: waits for the agent to notice a dead connection"]
fn an_idle_watch_notices_a_dead_connection_within_35_seconds() {
    each_row_at_once(BOTH_VERSIONS, |front| {
        let site = STAND.site();
        site.apply("").did("created");
        let route = Route::to(&STAND.server, front);
        let _watcher = idle_watcher(&site, &route);
        let requests_before = route.proxy.calls().len();

        route.relay.go_silent();
        let silenced = Instant::now();
        let new_address = site.move_address();

        eventually("a new request", || route.proxy.calls().len() > requests_before);
        assert!(silenced.elapsed() < Duration::from_secs(35), "{:?}", silenced.elapsed());
        site.await_config(&new_address);
    });
}

#[test]
#[ignore = "slow: waits for a request to time out"]
fn watches_follow_a_hung_request_to_its_new_connection_which_keeps_http2() {
    // The agent asks for a long watch only over HTTP/2.
    let rows = [
        (Front::Http2, "timeoutSeconds=120"),
        (Front::Http1, "timeoutSeconds=20"),
    ];
    each_row_at_once(rows, |(front, length)| {
        let site = STAND.site();
        site.apply("").did("created");
        // The watches sit on the connections that go silent at the first replace.
        let is_replace = |call: &Call| call.writes("DELETE", TEMPLATE);
        let route = Route::silenced_at(&STAND.server, front, is_replace);
        let mut watcher = idle_watcher(&site, &route);

        site.await_config(&site.move_address());
        watcher.await_log("no answer in time; retrying");
        // Only a watch can bring the next change, once this pass has ended with its Event.
        eventually("the replace's Event", || site.list("Event").len() == 2);
        route.await_watches(2);
        site.await_config(&site.move_address());

        let last_watch = route.watches().pop().unwrap();
        assert!(last_watch.path.contains(length), "{last_watch:?}");
        assert!(!watcher.log().contains("may be seen late"), "{}", watcher.log());
    });
}

#[test]
#[ignore = "slow: waits for the server to end a watch"]
fn a_watch_that_the_server_ends_goes_on_where_it_was() {
    let site = STAND.site();
    site.apply("").did("created");
    let route = Route::to(&STAND.server, Front::Http1);
    let watcher = idle_watcher(&site, &route);

    route.await_watches(2);
    site.await_config(&site.move_address());

    assert!(!watcher.log().contains("may be seen late"), "{}", watcher.log());
}

#[test]
fn each_kind_of_proxy_url_carries_the_requests() {
    each_row([Front::HttpProxy, Front::HttpsProxy, Front::SocksProxy], |front| {
        let site = STAND.site();
        let relay = Relay::start(front, &site.admin.url, &STAND.server.ca);
        let mut kubeconfig = STAND.server.kubeconfig(&site.admin.url, &site.token, &site.namespace);
        kubeconfig["clusters"][0]["cluster"]["proxy-url"] = match front {
            Front::SocksProxy => relay.url.clone().into(),
            _ => relay.url.replace("://", "://bob:p%40ss@").into(),
        };
        let file = site.write("proxied", &kubeconfig.to_string());

        let apply = site
            .agent("apply", "")
            .args(&format!("--kubeconfig {}", file.display()));
        apply.json().run().did("created");

        assert!(relay.connections() > 0);
        if front != Front::SocksProxy {
            let request = relay.connect_requests().remove(0);
            assert!(request.contains(&format!("Basic {}", encode("bob:p@ss"))), "{request}");
        }
    });
}

#[test]
fn the_proxy_variables_mean_what_they_mean_to_kubectl() {
    let site = STAND.site();
    // Only the relay knows where this name leads.
    let by_name = "https://apiserver.invalid";
    let rows = [
        (site.admin.url.as_str(), "HTTPS_PROXY", "", false),
        (by_name, "HTTPS_PROXY", "other.invalid,", true),
        (by_name, "proxy-url", "*", true),
    ];
    each_row(rows, |(server, setting, exceptions, is_proxied)| {
        let relay = Relay::start(Front::HttpProxy, &site.admin.url, &STAND.server.ca);
        let mut kubeconfig = STAND.server.kubeconfig(server, &site.token, &site.namespace);
        let cluster = &mut kubeconfig["clusters"][0]["cluster"];
        cluster["tls-server-name"] = "127.0.0.1".into();
        let mut preview = site.dry_run("").json();
        let mut kubectl = programs::command("kubectl");
        kubectl.args(["get", "--raw", "/version"]).env_clear();
        let file = site.folder.join("proxied");

        for command in [&mut preview.command, &mut kubectl] {
            command.env("KUBECONFIG", &file).env("NO_PROXY", exceptions);
            if setting == "proxy-url" {
                cluster["proxy-url"] = relay.url.clone().into();
            } else {
                command.env(setting, relay.url.trim_start_matches("http://"));
            }
        }
        std::fs::write(&file, kubeconfig.to_string()).unwrap();

        preview.run().did("created");
        let by_agent = relay.connections();
        run(&mut kubectl).exits(0);
        let by_kubectl = relay.connections() - by_agent;
        assert_eq!((by_agent > 0, by_kubectl > 0), (is_proxied, is_proxied));
    });
}
