use crate::support::mcp::{example_request, with};
use crate::support::server::{KEY, Response, Server, answers, choice};
use crate::support::*;
use serde_json::{Value, json};
use std::process::Command;
use std::sync::{Arc, atomic::AtomicU16, atomic::Ordering};

const KEYS: [(&str, &str); 4] = [
    ("TYPESAFE_API_KEY", KEY),
    ("OPENROUTER_API_KEY", KEY),
    ("CLOUDFLARE_API_TOKEN", KEY),
    ("CLOUDFLARE_ACCOUNT_ID", "acct"),
];

/// Every provider, each under its own path of one server.
fn cli(sandbox: &Sandbox, server: &Server) -> Command {
    let mut command = sandbox.jev(&["cli"]);
    for (variable, path) in [
        ("TYPESAFE_ENDPOINT", "typesafe"),
        ("OPENROUTER_DECISIONS_ENDPOINT", "openrouter/decisions"),
        ("CLEF_ENDPOINT", "clef"),
        ("LAYA_ENDPOINT", "laya"),
    ] {
        command.env(variable, format!("{}/{path}", server.url));
    }
    command.envs(KEYS);
    command
}

fn route(command: &mut Command) -> Value {
    command.fed(example_request().to_string()).exits(0).json()
}

fn asked(server: &Server) -> Vec<String> {
    server
        .requests()
        .iter()
        .map(|request| request.path.split('/').nth(1).unwrap().into())
        .collect()
}

#[test]
fn every_mode_and_alias_gives_its_order() {
    let (hosted, then_local) = (
        json!(["typesafe", "openrouter"]),
        json!(["typesafe", "openrouter", "laya"]),
    );
    let (local_first, clef_then_local) = (
        json!(["laya", "typesafe", "openrouter"]),
        json!(["clef", "typesafe", "openrouter", "laya"]),
    );
    for (names, more, mode, order) in [
        (
            &["api_only", "auto", "typesafe", "OpenRouter", "jev_api"][..],
            json!({}),
            "api_only",
            &hosted,
        ),
        (
            &["api_with_local_fallback"],
            json!({}),
            "api_with_local_fallback",
            &then_local,
        ),
        (
            &["auto"],
            json!({ "laya_base_url": "http://127.0.0.1:11434" }),
            "api_with_local_fallback",
            &then_local,
        ),
        (
            &["local_only", "laya", "laya_local"],
            json!({}),
            "local_only",
            &json!(["laya"]),
        ),
        (
            &[
                "local_with_api_fallback",
                "laya_then_hosted",
                "laya_with_jev_fallback",
            ],
            json!({}),
            "local_with_api_fallback",
            &local_first,
        ),
        (
            &["clef", "clef_with_local_fallback"],
            json!({}),
            "api_with_local_fallback",
            &clef_then_local,
        ),
        (
            &["clef_api"],
            json!({ "jev_fallback_order": "clef, typesafe" }),
            "api_only",
            &json!(["clef", "typesafe"]),
        ),
        (
            &["clef_api"],
            json!({ "api_provider": "openrouter" }),
            "api_only",
            &json!(["openrouter", "typesafe"]),
        ),
        (
            &["laya_then_hosted"],
            json!({ "jev_fallback_enabled": false }),
            "local_with_api_fallback",
            &json!(["laya"]),
        ),
    ] {
        for name in names {
            let sandbox = Sandbox::new();
            sandbox.user_config(with(json!({ "jev_provider": name }), more.clone()));
            let ended = sandbox.jev(&["providers", "--json"]).envs(KEYS).ends(0);
            has(&ended.json(), json!({ "mode": mode, "order": order }));
            assert!(!ended.out.contains(KEY) && ended.out.contains("CLOUDFLARE_API_TOKEN"));
        }
    }
}

#[test]
fn a_route_that_cannot_work_names_what_is_missing() {
    let sandbox = Sandbox::new();
    for (config, code, words) in [
        (json!({ "jev_provider": "api_only" }), 0, "no model"),
        (
            json!({ "jev_provider": "api_with_local_fallback" }),
            0,
            "1. laya",
        ),
        (
            json!({ "jev_provider": "clef_api" }),
            1,
            "CLOUDFLARE_API_TOKEN and CLOUDFLARE_ACCOUNT_ID",
        ),
        (
            json!({ "jev_provider": "laya_then_hosted", "jev_fallback_enabled": false }),
            1,
            "TYPESAFE_API_KEY or OPENROUTER_API_KEY",
        ),
        (
            json!({ "jev_provider": "cloud" }),
            1,
            "api_with_local_fallback, api_only, local_only or local_with_api_fallback",
        ),
        (
            json!({ "jev_fallback_order": ["laya"] }),
            1,
            "no hosted provider",
        ),
        (json!({ "local_model": "a b" }), 1, "local_model"),
        (
            json!({ "provider": "laya", "laya_base_url": "http://example.invalid" }),
            1,
            "must use https",
        ),
    ] {
        sandbox.user_config(config);
        let ended = sandbox.jev(&["providers"]).ends(code);
        assert!((ended.out + &ended.err).contains(words), "{words}");
    }
    sandbox.user_config(
        json!({ "provider": "openrouter", "openrouter_endpoint_path": "/v1/chat/completions" }),
    );
    sandbox
        .jev(&["providers"])
        .envs(KEYS)
        .ends(1)
        .prints("chat endpoint");
}

#[test]
fn each_provider_is_spoken_to_and_read_in_its_own_shape() {
    let answer = json!({ "tool": choice("repo:search", 0.99, json!({ "repo:search": 0.9, "tests:run": 0.1 })) });
    let server = Server::with(move |request| {
        let body = answers(request, &answer);
        Response::Json(
            200,
            match &*request.path {
                "/clef" => json!({ "success": true, "errors": [], "result": body }),
                "/openrouter/decisions" => with(body, json!({ "usage": { "cost": 0.5 } })),
                _ => body,
            },
        )
    });
    for (provider, model, name, confidence, cost) in [
        ("typesafe", "jev-latest", "typesafe", 0.99, 0.000042),
        (
            "openrouter",
            "typesafe/jev-1.13",
            "openrouter:typesafe/jev-1.13",
            0.99,
            0.5,
        ),
        ("clef", "clef", "clef:clef", 0.8, 0.00024),
        (
            "laya",
            "convaiinnovations/laya",
            "laya:convaiinnovations/laya",
            0.8,
            0.0,
        ),
    ] {
        let decision = route(
            cli(&Sandbox::new(), &server)
                .env("JEV_PROVIDER", provider)
                .env("OPENROUTER_APP_TITLE", "app"),
        );
        has(
            &decision,
            json!({ "selected": "repo:search", "confidence": confidence, "receipt": { "provider": name, "cost_usd": cost } }),
        );
        let request = server.requests().pop().unwrap();
        let headers = (
            request.headers.contains_key("authorization"),
            request.headers.contains_key("x-title"),
        );
        assert_eq!(
            (&request.body["model"], headers),
            (
                &json!(model),
                (provider != "laya", provider == "openrouter")
            )
        );
    }
    for (provider, status, body, words) in [
        (
            "typesafe",
            422,
            json!({ "detail": [{ "msg": "Field required", "input": "ECHO" }] }),
            "Field required",
        ),
        (
            "openrouter",
            402,
            json!({ "error": { "code": 402, "message": "Insufficient credits" } }),
            "Insufficient credits",
        ),
        (
            "clef",
            429,
            json!({ "success": false, "errors": [{ "code": 4006, "message": "daily allocation" }] }),
            "daily allocation",
        ),
        ("laya", 503, json!({ "detail": "busy" }), "busy"),
    ] {
        let decision = route(
            cli(
                &Sandbox::new(),
                &Server::always(Response::Json(status, body)),
            )
            .env("JEV_PROVIDER", provider),
        )
        .to_string();
        assert!(
            decision.contains(words)
                && decision.contains("provider_error")
                && !decision.contains("ECHO"),
            "{decision}"
        );
    }
}

#[test]
fn a_trigger_hands_over_and_cools_down_across_processes() {
    for (status, hands_over) in [
        (401, true),
        (402, true),
        (429, true),
        (529, true),
        (400, false),
    ] {
        let server = Server::with(move |request| match &*request.path {
            "/typesafe" => Response::Json(status, json!({})),
            _ => Response::Json(200, answers(request, &json!({}))),
        });
        let sandbox = Sandbox::new();
        (0..2).for_each(|_| {
            assert_eq!(
                route(cli(&sandbox, &server).env("JEV_PROVIDER", "api_only"))["status"]
                    == "selected",
                hands_over
            )
        });
        assert_eq!(
            asked(&server),
            if hands_over {
                &["typesafe", "openrouter", "openrouter"][..]
            } else {
                &["typesafe", "typesafe"]
            }
        );
    }
}

#[test]
fn the_breaker_bounds_what_leaves_the_machine_until_the_local_model_answers() {
    let local_status = Arc::new(AtomicU16::new(500));
    let status = local_status.clone();
    let server = Server::with(move |request| {
        Response::Json(
            if request.path == "/laya" {
                status.load(Ordering::Relaxed)
            } else {
                200
            },
            answers(request, &json!({})),
        )
    });
    let sandbox = Sandbox::new();
    let ask = |mode: &str| {
        route(
            cli(&sandbox, &server)
                .env("JEV_PROVIDER", mode)
                .env("ALL_PROXY", "http://127.0.0.1:1"),
        )
    };
    let remote = || asked(&server).iter().filter(|name| *name != "laya").count();
    (0..5).for_each(|_| assert_eq!(ask("local_only")["status"], "fallback"));
    (0..3).for_each(|_| assert_eq!(ask("laya_then_hosted")["status"], "selected"));
    assert!(
        ask("laya_then_hosted")["reason"]
            .as_str()
            .unwrap()
            .contains("laya_fallback_suppressed count=4 limit=3 reason=500")
    );
    assert_eq!(remote(), 3);
    for status in [200, 500] {
        local_status.store(status, Ordering::Relaxed);
        assert_eq!(ask("laya_then_hosted")["status"], "selected");
    }
    assert_eq!(remote(), 4);
}

#[test]
fn custom_variable_names_replace_the_default_ones() {
    let (sandbox, server) = (Sandbox::new(), Server::answering(json!({})));
    sandbox.write(".jev/config.json", r#"{"provider":"typesafe","providers":{"typesafe":{"api_key_env":"MINE","endpoint_env":"MY_URL","model_env":"MY_MODEL"}}}"#);
    let mut command = cli(&sandbox, &server);
    assert!(
        route(&mut command)["reason"]
            .as_str()
            .unwrap()
            .contains("MINE")
            && server.requests().is_empty()
    );
    route(command.envs([
        ("MINE", KEY),
        ("MY_URL", &format!("{}/mine", server.url)),
        ("MY_MODEL", "m"),
    ]));
    assert_eq!(
        (asked(&server), &server.requests()[0].body["model"]),
        (vec!["mine".into()], &json!("m"))
    );
}

#[test]
fn a_small_model_gets_the_end_of_the_digest_first_and_the_probe_asks_all_three_kinds() {
    let (sandbox, server) = (Sandbox::new(), Server::answering(json!({})));
    let local = [("JEV_PROVIDER", "laya"), ("LAYA_BASE_URL", &server.url)];
    sandbox
        .command(ROUTER)
        .args([
            &"task ".repeat(900),
            "--digest",
            &format!("{}LATEST", "old ".repeat(900)),
        ])
        .envs(local)
        .ends(0);
    let state = server.requests()[0].body["state"].to_string();
    assert!(
        state.len() < 1400 && state.starts_with("{\"stepDigest\"") && state.contains("LATEST"),
        "{state}"
    );
    sandbox
        .jev(&["providers", "--probe"])
        .envs(local)
        .ends(0)
        .prints("probe of laya: ok");
    assert_eq!(server.requests().len(), 2);
}
