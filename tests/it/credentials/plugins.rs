//! `exec` credential plugins.

use super::*;

fn answer_with_token(token: &str) -> String {
    answer(&json!({"token": token}))
}

fn kubeconfig_of(site: &Site, plugin: &Plugin) -> PathBuf {
    store(site, &kubeconfig_for(site, plugin.user()))
}

#[test]
#[ignore = "slow: waits for a request to time out"]
fn a_plugin_runs_once_even_if_it_takes_longer_than_an_attempt() {
    let site = STAND.site();
    let plugin = Plugin::new(&site, &format!("sleep 4\n{}", answer_with_token(&site.token)));

    let finished = agent_with(&site, "apply", kubeconfig_of(&site, &plugin)).json().run();

    finished.did("created").omits("no answer in time");
    assert_eq!(plugin.runs().len(), 1);
}

#[test]
fn a_plugin_gets_what_kubectl_gives_it() {
    let site = STAND.site();
    let note_input = r#"echo "[$KUBERNETES_EXEC_INFO, \"$1\", \"$GREETING\"]" >$0.input"#;
    let body = format!("{note_input}\necho please wait >&2\n{}", answer_with_token(&site.token));
    let mut user = Plugin::new(&site, &body).user();
    user["exec"]["command"] = "./plugin".into();
    user["exec"]["args"] = json!(["two words"]);
    user["exec"]["env"] = json!([{"name": "GREETING", "value": "hello"}]);
    user["exec"]["provideClusterInfo"] = true.into();
    let file = store(&site, &kubeconfig_for(&site, user));
    let input = || parse(&read(site.folder.join("plugin.input")));

    preview_with(&site, &file).did("created").says("please wait");
    let from_agent = input();
    run(&mut kubectl_with(&site, &file)).exits(0).says("please wait");

    // Go writes a null where there is no `config`.
    let mut from_kubectl = input();
    let cluster = from_kubectl[0]["spec"]["cluster"].as_object_mut().unwrap();
    cluster.retain(|_, value| !value.is_null());
    // kube does not look for a terminal.
    from_kubectl[0]["spec"]["interactive"] = true.into();
    assert_eq!(from_agent, from_kubectl);
}

#[test]
fn an_interactive_plugin_reads_from_the_terminal() {
    let site = STAND.site();
    let ask = r#"case $KUBERNETES_EXEC_INFO in *'"interactive":true'*) read WORD;; esac; [ "$WORD" = open ] || exit 1"#;
    let mut user = Plugin::new(&site, &format!("{ask}\n{}", answer_with_token(&site.token))).user();
    user["exec"]["interactiveMode"] = "Always".into();
    let file = store(&site, &kubeconfig_for(&site, user));
    let typed = site.write("typed", "open\n");

    let agent = agent_with(&site, "apply --dry-run", &file).command;
    for command in [agent, kubectl_with(&site, &file)] {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let quoted: Vec<String> = words.map(|word| format!("'{}'", word.display())).collect();
        let mut terminal = Command::new("script");
        terminal.args(["-qec", &quoted.join(" "), "/dev/null"]);
        terminal.env("KUBECONFIG", &file).env("HOME", &site.folder);
        run(terminal.stdin(std::fs::File::open(&typed).unwrap())).exits(0);
    }

    run(&mut kubectl_with(&site, &file)).exits(1);
    let refused = preview_with(&site, &file).failed(2, "BadUsage");
    refused.says("/plugin failed");
}

#[test]
#[ignore = "slow: waits for --timeout"]
fn the_wait_for_a_plugin_ends_at_the_timeout_or_by_a_signal() {
    let site = STAND.site();
    let plugin = Plugin::new(&site, "while kill -0 $PPID 2>/dev/null; do sleep 0.1; done");
    let file = kubeconfig_of(&site, &plugin);

    let timed_out = agent_with(&site, "apply --timeout 2s", &file).json().run();
    timed_out
        .failed(1, "Unavailable")
        .says("/plugin gave no answer in time");
    assert_eq!(plugin.runs().len(), 1);

    let mut agent = agent_with(&site, "apply", &file).json().start();
    eventually("the plugin to start", || plugin.runs().len() == 2);
    signal(agent.pid(), "TERM");
    agent.finish().failed(1, "Interrupted");
}

#[test]
#[ignore = "slow: waits for a request to time out"]
fn a_plugin_runs_again_after_a_401() {
    let site = STAND.site();
    let (first, second) = (answer_with_token("revoked"), answer_with_token(&site.token));
    let plugin = Plugin::new(
        &site,
        &format!("if [ $RUN = 1 ]; then {first} else sleep 4; {second} fi"),
    );

    preview_with(&site, kubeconfig_of(&site, &plugin)).did("created");

    assert_eq!(plugin.runs().len(), 2);
}

#[test]
#[ignore = "slow: waits out the agent's pauses between retries"]
fn a_plugin_whose_every_token_is_refused_is_not_run_for_every_retry() {
    let site = STAND.site();
    let plugin = Plugin::new(&site, &answer_with_token("revoked-$RUN"));

    let finished = agent_with(&site, "apply", kubeconfig_of(&site, &plugin)).json().run();

    finished.failed(5, "Unauthorized");
    // A slow machine may get as far as the next permitted run.
    assert!(matches!(plugin.runs().len(), 2 | 3), "{:?}", plugin.runs());
}

#[test]
#[ignore = "slow: waits for a token to expire"]
fn a_plugin_runs_again_when_its_token_has_expired() {
    let site = STAND.site();
    let expiring = answer(&json!({"token": site.token, "expirationTimestamp": "$(date -ud '3 seconds' +%FT%TZ)"}));
    let lasting = answer(&json!({"token": site.token, "expirationTimestamp": "2999-01-01T00:00:00Z"}));
    let plugin = Plugin::new(&site, &format!("if [ $RUN = 1 ]; then {expiring} else {lasting} fi"));
    let _watcher = agent_with(&site, "watch", kubeconfig_of(&site, &plugin)).start();
    site.await_config(&site.address());

    for _ in 0..2 {
        std::thread::sleep(std::time::Duration::from_secs(3));
        site.await_config(&site.move_address());
    }

    assert_eq!(plugin.runs().len(), 2);
}

#[test]
fn a_plugin_that_gives_no_credentials_is_named_and_not_quoted() {
    let site = STAND.site();
    let lone_certificate = json!({"clientCertificateData": site.talos_ca.certificate});
    let bad_time = json!({"token": PASSWORD, "expirationTimestamp": PASSWORD});
    let rows = [
        (format!("echo {PASSWORD}; exit 3"), "/plugin failed (exit status: 3)"),
        (
            format!("echo '{{\"status\": {PASSWORD}'"),
            "printed no usable ExecCredential",
        ),
        (
            answer(&json!({"secret": PASSWORD})),
            "neither a token nor a certificate with its key",
        ),
        (
            answer(&lone_certificate),
            "neither a token nor a certificate with its key",
        ),
        (answer(&bad_time), "printed no usable ExecCredential"),
    ];

    each_row(rows, |(body, message)| {
        let plugin = Plugin::new(&site, &body);
        let file = kubeconfig_of(&site, &plugin);
        let finished = agent_with(&site, "apply", &file).json().run();
        finished.failed(2, "BadUsage").says(message);
        assert!(plugin.runs().len() <= 2, "{:?}", plugin.runs());
        run(&mut kubectl_with(&site, &file)).exits(1);
    });
}

#[test]
fn a_plugin_that_is_not_installed_stops_every_command_that_connects() {
    let site = STAND.site();
    let user = json!({"exec": {"command": "./absent", "installHint": "install\nit first"}});
    let file = store(&site, &kubeconfig_for(&site, user));

    each_row(["apply", "check", "render", "watch"], |command| {
        let finished = agent_with(&site, command, &file).run().exits(2);
        finished.says("absent cannot be run").says("install it first");
    });
}

#[test]
fn a_plugins_token_is_scrubbed_from_a_servers_message() {
    let site = STAND.site();
    let plugin = Plugin::new(&site, &answer_with_token(&site.token));
    let message = format!("no entry for {}", site.token);
    site.script_webhooks(move |_| Verdict::Deny(403, message.clone()));

    let refused = preview_with(&site, kubeconfig_of(&site, &plugin));

    refused.failed(5, "Denied").says("no entry for ***");
}

#[test]
fn a_command_that_does_not_connect_runs_no_plugin() {
    let site = STAND.site();
    let plugin = Plugin::new(&site, &answer_with_token(&site.token));
    let file = kubeconfig_of(&site, &plugin);
    let offline_render = {
        let [objects, cluster] = ["objects", "cluster"].map(|name| project(&format!("tests/fixtures/{name}.yaml")));
        format!("render --objects {} --objects {}", objects.display(), cluster.display())
    };

    for words in ["permissions", &offline_render] {
        agent_with(&site, words, &file).start().finish().exits(0);
    }

    assert_eq!(plugin.runs().len(), 0);
}
