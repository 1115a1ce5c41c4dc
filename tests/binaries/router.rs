use crate::support::server::{KEY, Response, Server, answers, choice, sure};
use crate::support::*;
use serde_json::{Value, json};
use std::{process::Command, time::Duration};

fn router(sandbox: &Sandbox, mode: &str) -> Command {
    let mut command = sandbox.command(ROUTER);
    command
        .env("JEV_MODE", mode)
        .args(["--loop-stop", "--intent", "fix the tests"]);
    command
}

fn verdict_for(answer: Value, mode: &str) -> Ended {
    router(&Sandbox::new(), mode)
        .envs(Server::answering(json!({ "loop": answer })).as_typesafe())
        .run()
}

#[test]
fn every_mode_and_answer_gives_the_stated_verdict() {
    let unsure = |label: &str| choice(label, 0.3, json!({ label: 0.5, "other": 0.5 }));
    for (answer, outcome, reason, lenient_choice, active_choice) in [
        (
            sure("continue"),
            "continue",
            "selected",
            "continue",
            "continue",
        ),
        (sure("stop"), "stop", "selected", "stop", "stop"),
        (
            sure("escalate"),
            "escalate",
            "selected",
            "escalate",
            "escalate",
        ),
        (
            unsure("escalate"),
            "escalate",
            "escalate_uncertain",
            "escalate",
            "escalate",
        ),
        (
            unsure("continue"),
            "cannot_tell",
            "model_uncertain",
            "unclassified",
            "escalate",
        ),
        (
            unsure("stop"),
            "cannot_tell",
            "model_uncertain",
            "unclassified",
            "escalate",
        ),
        (
            sure("dance"),
            "cannot_tell",
            "cannot_tell",
            "unclassified",
            "escalate",
        ),
    ] {
        for (mode, choice) in [
            ("shadow", lenient_choice),
            ("guard", lenient_choice),
            ("active", active_choice),
        ] {
            let (holds, hitl) = (matches!(choice, "stop" | "escalate"), choice == "escalate");
            let blocked = holds && mode != "shadow";
            let verdict = verdict_for(answer.clone(), mode)
                .exits(if blocked { 2 } else { 0 })
                .json();
            has(
                &verdict,
                json!({
                    "ok": true, "bypass": false, "mode": mode, "intent": "fix the tests", "stepDigest": "", "choice": choice,
                    "gate": if holds { "hold" } else { "auto" }, "blocked": blocked, "exec": !blocked, "hitl": hitl,
                    "autoRetry": false, "autoPromote": false, "lane": { "choice": "cursor_default", "gate": "auto" },
                    "routingPolicy": "omapi-route-workflow-policy@1", "evidence": { "outcome": "continue" },
                    "loop": {
                        "policy": "omapi-loop-stop-policy@1", "outcome": outcome, "reason": reason, "selected": answer["choice"],
                        "hitl": hitl, "autoRetry": false, "autoPromote": false,
                    },
                }),
            );
            assert_eq!(verdict["workflow"].is_object(), mode != "active");
        }
    }
}

#[test]
fn thresholds_are_inclusive() {
    for (confidence, [top, second, third], expected) in [
        (0.6, [0.55, 0.40, 0.05], "continue"),
        (0.6, [0.57, 0.42, 0.01], "continue"),
        (0.599, [0.9, 0.05, 0.05], "unclassified"),
        (0.9, [0.549, 0.251, 0.2], "unclassified"),
        (0.9, [0.57, 0.421, 0.009], "unclassified"),
        (0.9, [0.49, 0.5, 0.01], "unclassified"),
    ] {
        let answer = choice(
            "continue",
            confidence,
            json!({ "continue": top, "stop": second, "escalate": third }),
        );
        has(
            &verdict_for(answer, "guard").json(),
            json!({ "ok": true, "choice": expected }),
        );
    }
    let without_confidence = json!({ "choice": "stop", "probabilities": { "continue": 0.15, "stop": 0.8, "escalate": 0.05 } });
    has(
        &verdict_for(without_confidence, "shadow").json(),
        json!({ "loop": { "confidence": 0.7, "margin": 0.65 } }),
    );
}

#[test]
fn without_a_key_only_active_holds() {
    let sandbox = Sandbox::new();
    for mode in ["shadow", " Guard "] {
        has(
            &router(&sandbox, mode)
                .env("TYPESAFE_API_KEY", "")
                .ends(0)
                .json(),
            json!({
                "ok": true, "choice": "unclassified", "exec": true, "missingKey": true,
                "loop": { "outcome": "cannot_tell", "reason": "missing_key", "selected": "unclassified", "shadow": true },
                "workflow": { "choice": "unclassified", "reason": "missing_key", "blocked": false },
                "facts": { "diffPresent": false, "diffSource": "git", "available": [] },
            }),
        );
    }
    has(
        &router(&sandbox, "active").ends(2).json(),
        json!({
            "ok": false, "bypass": ABSENT, "facts": ABSENT, "choice": "escalate", "hitl": true, "missingKey": true,
            "loop": { "selected": "cannot_tell", "confidence": 0 },
        }),
    );
}

#[test]
fn a_bad_reply_is_a_provider_error_and_never_a_pass() {
    let raw =
        |status, body: &str| Server::always(Response::Raw(status, String::new(), body.into()));
    let answering = |answer: Value| Server::answering(json!({ "loop": answer }));
    let elsewhere = Server::answering(json!({}));
    for (server, words) in [
        (raw(200, "<html>"), "not JSON"),
        (
            raw(
                200,
                r#"{"answers":{"loop":{"choice":"continue","confidence":NaN}}}"#,
            ),
            "not JSON",
        ),
        (raw(200, "{}"), "no answers"),
        (raw(200, r#"{"answers":{}}"#), "is missing"),
        (answering(json!({})), "names no choice"),
        (
            answering(choice("continue", 1.5, json!({ "continue": 1 }))),
            "outside 0 to 1",
        ),
        (
            answering(choice("continue", 0.9, json!({ "continue": 7 }))),
            "outside 0 to 1",
        ),
        (answering(choice("continue", 0.9, json!({}))), "do not sum"),
        (
            answering(choice(
                "continue",
                0.9,
                json!({ "continue": 0.2, "stop": 0.8 }),
            )),
            "below another",
        ),
        (raw(403, "<html>blocked</html>"), "firewall"),
        (raw(403, r#"{"detail":"no key"}"#), "TYPESAFE_API_KEY"),
        (
            raw(400, r#"{"detail":{"error_type":"max_tokens_exceeded"}}"#),
            "max_tokens_exceeded",
        ),
        (raw(529, ""), "overloaded"),
        (
            Server::always(Response::Raw(
                307,
                format!("Location: {}\r\n", elsewhere.url),
                String::new(),
            )),
            "redirect",
        ),
        (Server::always(Response::Hang), "timed out"),
        (
            Server::always(Response::Endless(1, Duration::from_millis(20))),
            "timed out",
        ),
        (
            Server::always(Response::Endless(1 << 20, Duration::ZERO)),
            "more than the limit",
        ),
    ] {
        let (sandbox, timeout) = (
            Sandbox::new(),
            if words == "timed out" { "300" } else { "10000" },
        );
        for (mode, code, choice) in [("guard", 0, "unclassified"), ("active", 2, "escalate")] {
            let ended = router(&sandbox, mode)
                .envs(server.as_typesafe())
                .env("JEV_TIMEOUT_MS", timeout)
                .ends(code);
            has(
                &ended.prints(words).json(),
                json!({ "ok": false, "choice": choice, "loop": { "reason": "judge_failed" } }),
            );
        }
        assert_eq!(server.requests().len(), 2, "{words}: no retries");
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn one_request_carries_all_four_questions_and_a_clipped_digest() {
    let (sandbox, server) = (Sandbox::in_git(), Server::answering(json!({})));
    sandbox.write("notes.txt", "changed");
    let digest = format!("START{}END", "語".repeat(9000));
    let mut command = router(&sandbox, "shadow");
    command
        .envs(server.as_typesafe())
        .envs([("JEV_MODEL", "jev-1.14.0"), ("TYPESAFE_MODEL", "other")]);
    let verdict = command
        .env("HTTP_PROXY", "http://127.0.0.1:1")
        .args(["--step-digest-file", "-"])
        .fed(digest)
        .json();
    let [request] = &server.requests()[..] else {
        panic!("expected one request")
    };
    assert_eq!(
        (&*request.path, &request.headers["authorization"]),
        ("/v1/systemone", &format!("Bearer {KEY}"))
    );
    assert!(
        request.body["questions"]
            .as_object()
            .unwrap()
            .keys()
            .eq(["loop", "route", "gate", "workflow"])
    );
    has(
        &request.body,
        json!({ "model": "jev-1.14.0", "state": { "stepDigest": verdict["stepDigest"], "facts": { "diffPresent": true } } }),
    );
    let sent = verdict["stepDigest"].as_str().unwrap();
    assert!(sent.starts_with("START") && sent.ends_with("END") && sent.chars().count() == 4000);
    has(
        &verdict,
        json!({ "workflow": { "outcome": "check", "reason": "selected" }, "facts": { "diffSource": "git-worktree" } }),
    );
}

#[test]
fn unsafe_endpoints_are_refused_without_repeating_them() {
    for url in [
        "http://api.example.invalid/v1/systemone",
        "https://me:hunter2@api.example.invalid/",
        "http://127.0.0.1:1/?a=b",
    ] {
        let sandbox = Sandbox::new();
        let mut command = router(&sandbox, "shadow");
        let ended = command
            .envs([("TYPESAFE_API_KEY", KEY), ("TYPESAFE_ENDPOINT", url)])
            .ends(0)
            .prints("TYPESAFE_ENDPOINT must");
        assert!(!ended.out.contains("hunter2"));
    }
}

#[test]
fn secrets_reach_no_request_receipt_or_message() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let secrets = [&*token, "pw-in-a-url", "from-the-environment", KEY];
    let text =
        format!("use {token} on https://me:pw-in-a-url@host/ with from-the-environment and {KEY}");
    let echoes = Server::with(|request| {
        Response::Json(400, json!({ "detail": request.headers["authorization"] }))
    });
    let escalates = Server::with(|request| {
        Response::Json(200, answers(request, &json!({ "loop": sure("escalate") })))
    });
    for (program, server) in [(ROUTER, &echoes), (WRAP, &escalates)] {
        let sandbox = Sandbox::in_git();
        let mut command = sandbox.command(program);
        // The digest's cut falls inside the token.
        command.args([
            &text,
            "--step-digest",
            &format!("{} {token} {}", "x".repeat(975), "y".repeat(5000)),
        ]);
        command.args(
            (program == WRAP)
                .then_some(["--", &text])
                .into_iter()
                .flatten(),
        );
        let ended = command
            .envs(server.as_typesafe())
            .envs([("JEV_MODE", "active"), ("DEPLOY_TOKEN", secrets[2])])
            .ends(2);
        let everything = [
            ended.out,
            ended.err,
            sandbox.stored(),
            server.requests()[0].body.to_string(),
        ]
        .concat();
        assert!(everything.contains("[REDACTED]"));
        secrets
            .iter()
            .for_each(|secret| assert!(!everything.contains(&secret[..11]), "{secret} leaked"));
    }
}

#[test]
fn bypass_is_exactly_1_or_true() {
    let sandbox = Sandbox::new();
    for value in ["1", "true"] {
        let verdict = router(&sandbox, "active")
            .env("JEV_BYPASS", value)
            .ends(0)
            .json();
        has(
            &verdict,
            json!({ "choice": "bypass", "bypass": true, "exec": true, "loop": { "outcome": "continue" } }),
        );
        sandbox
            .command(WRAP)
            .arg("task")
            .envs([("JEV_MODE", "nonsense"), ("JEV_BYPASS", value)])
            .ends(0)
            .prints("ran");
    }
    assert!(!sandbox.state("").exists());
    for value in ["yes", "TRUE"] {
        router(&sandbox, "active").env("JEV_BYPASS", value).ends(2);
    }
}

#[test]
fn usage_errors_exit_1_and_help_needs_no_environment() {
    let sandbox = Sandbox::new();
    router(&sandbox, "activ")
        .ends(1)
        .says("use shadow, guard or active");
    router(&sandbox, "shadow")
        .arg("--lop-stop")
        .ends(1)
        .says("--lop-stop");
    sandbox.jev(&["nonsense"]).ends(1).says("nonsense");
    for program in [JEV, ROUTER, WRAP] {
        for (flag, words) in [
            ("--version", env!("CARGO_PKG_VERSION")),
            ("--help", "Usage"),
        ] {
            sandbox
                .command(program)
                .env_clear()
                .arg(flag)
                .ends(0)
                .prints(words);
        }
    }
}
