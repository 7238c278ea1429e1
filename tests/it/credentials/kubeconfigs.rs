//! What kubectl accepts in a kubeconfig.

use super::*;

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_user_that_kubectl_accepts_is_accepted() {
    let site = STAND.site();
    let token = &site.token;
    let token_file = site.write("token", &format!("{token}\n"));
    let users = [
        json!({"tokenFile": token_file}),
        json!({"tokenFile": site.write("crlf-token", &format!(" {token}\r\n"))}),
        json!({"tokenFile": "token"}),
        json!({"tokenFile": token_file, "token": "outdated"}),
        json!({"tokenFile": token_file, "token": ""}),
        json!({"tokenFile": "missing", "token": token}),
        json!({"token": token, "client-certificate-data": "", "client-key-data": "", "as": ""}),
        json!({"token": token, "exec": {"apiVersion": EXEC_VERSION, "command": "false", "interactiveMode": "Never"}}),
        // A service account's token is a JWT that has not expired, so no issuer is asked.
        json!({"auth-provider": {"name": "oidc", "config": {
            "id-token": token,
            "client-id": "stand",
            "idp-issuer-url": site.admin.url,
        }}}),
    ];
    each_row(users, |user| {
        let file = store(&site, &kubeconfig_for(&site, user));
        run(&mut kubectl_with(&site, &file)).exits(0);
        preview_with(&site, &file).did("created");
    });
}

#[test]
fn a_cluster_that_kubectl_accepts_is_accepted() {
    let site = STAND.site();
    let mut wrapped_ca = encode(&STAND.server.ca.certificate);
    wrapped_ca.insert(64, '\n');
    let rows = [
        ("certificate-authority-data", wrapped_ca),
        ("tls-server-name", String::new()),
        ("proxy-url", String::new()),
    ];
    each_row(rows, |(field, value)| {
        let mut kubeconfig = kubeconfig_for(&site, json!({"token": site.token}));
        kubeconfig["clusters"][0]["cluster"][field] = value.into();
        let file = store(&site, &kubeconfig);
        run(&mut kubectl_with(&site, &file)).exits(0);
        preview_with(&site, &file).did("created");
    });
}

#[test]
fn a_cluster_setting_that_cannot_be_used_is_named() {
    let site = STAND.site();
    let rows = [
        ("server", site.admin.url.replace("https://", "")),
        ("proxy-url", site.admin.url.replace("https://", "ftp://")),
        ("tls-server-name", "two words".to_owned()),
    ];
    each_row(rows, |(field, value)| {
        let mut kubeconfig = kubeconfig_for(&site, json!({"token": site.token}));
        kubeconfig["clusters"][0]["cluster"][field] = value.into();
        let file = store(&site, &kubeconfig);
        run(&mut kubectl_with(&site, &file)).exits(1);
        let refused = preview_with(&site, &file).failed(2, "BadUsage");
        refused.says(&format!("its {field}"));
    });
}

#[test]
fn an_empty_current_context_does_not_hide_that_of_a_later_file() {
    let site = STAND.site();
    let first = site.write("first", "apiVersion: v1\nkind: Config\ncurrent-context: \"\"\n");
    let list = std::env::join_paths([first, site.folder.join("kubeconfig")]).unwrap();

    run(&mut kubectl_with(&site, &list)).exits(0);
    preview_with(&site, &list).did("created");
}

#[test]
fn the_server_is_verified_under_its_tls_server_name() {
    let site = STAND.site();
    let mut kubeconfig = kubeconfig_for(&site, json!({"token": site.token}));
    kubeconfig["clusters"][0]["cluster"]["tls-server-name"] = "other.example".into();
    let file = store(&site, &kubeconfig);

    run(&mut kubectl_with(&site, &file)).exits(1).says("other.example");
    preview_with(&site, &file).exits(1).says("other.example");
}

#[test]
fn an_impersonated_user_has_only_their_own_rights() {
    let site = STAND.site();
    let user = json!({"token": site.token, "as": "nobody"});

    preview_with(&site, store(&site, &kubeconfig_for(&site, user))).failed(5, "Forbidden");
}

#[test]
fn a_token_that_cannot_be_sent_is_named() {
    let site = STAND.site();
    let two_lines = format!("{PASSWORD}\nmore");
    let rows = [
        (json!({"token": two_lines}), "token holds a line break"),
        (json!({"tokenFile": site.write("empty", "\n")}), "/empty is empty"),
        (json!({"tokenFile": "missing"}), "/missing cannot be read"),
    ];
    each_row(rows, |(user, message)| {
        let file = store(&site, &kubeconfig_for(&site, user));
        run(&mut kubectl_with(&site, &file)).exits(1);
        preview_with(&site, &file).failed(2, "BadUsage").says(message);
    });
}

#[test]
fn a_token_file_is_read_again_after_a_401() {
    let site = STAND.site();
    let user = json!({"tokenFile": site.write("token", "outdated\n")});
    let mut watcher = agent_with(&site, "watch", store(&site, &kubeconfig_for(&site, user))).start();
    watcher.await_log("did not accept these credentials");

    site.write("token", &format!("{}\n", site.token));

    site.await_config(&site.address());
}

#[test]
fn an_expired_oidc_token_is_left_to_kubectl_to_refresh() {
    let site = STAND.site();
    let issuer = Proxy::start(&STAND.server, |_| Fault::None);
    // Its middle part is {"exp":1}.
    let user = json!({"auth-provider": {"name": "oidc", "config": {
        "id-token": "eyJhbGciOiJub25lIn0.eyJleHAiOjF9.c2lnbmF0dXJl",
        "refresh-token": PASSWORD,
        "client-id": "stand",
        "client-secret": PASSWORD,
        "idp-issuer-url": issuer.url(),
        "idp-certificate-authority-data": encode(&STAND.server.ca.certificate),
    }}});

    let refused = preview_with(&site, store(&site, &kubeconfig_for(&site, user)));

    refused.failed(5, "Unauthorized").says("run kubectl once");
    assert!(issuer.calls().is_empty());
}
