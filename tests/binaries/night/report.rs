use super::*;
use serde_json::json;

/// Two, one, and then four tests fail. The last launch reports no cost.
fn wrecked() -> Sandbox {
    let sandbox = project(
        "case $launch in 1) fix a b; git commit -qam two; finish x ;; 2) fix c; finish x ;; *) spoil a b c; echo new >e ;; esac",
    );
    run(&sandbox, &format!("--repeat --patience 1 {VERIFY}")).ends(2);
    sandbox
}

#[test]
fn a_session_is_told_in_the_order_that_a_person_asks() {
    let sandbox = wrecked();
    let report = sandbox.sh("cd && jev report");
    let mut rest = &*report;
    for words in [
        "1 session (1 held)",
        "held (no_progress)",
        "go on: jev approve",
        "4, 2, 1, 4 failing; best is launch 2: cd ",
        "4 files (a, b, c, e), +4 -3 lines, 1 commit",
        "3 launches",
        "$0.50, not counting 1 launch with no known cost",
    ] {
        rest = rest
            .split_once(words)
            .unwrap_or_else(|| panic!("{words} in {report}"))
            .1;
    }

    let json = sandbox.jev(&["report", "--json"]).ends(0).json();
    has(
        &json,
        json!({ "launchesWithoutCost": 1, "sessions": [{
            "state": "held",
            "changes": { "files": 4, "commits": 1 },
            "trend": [{ "after": null }, { "after": 1 }, { "tests": { "failed": 1 } }, { "after": 3 }],
        }] }),
    );
    let id = json["sessions"][0]["id"].as_str().unwrap();
    sandbox
        .jev(&["show", id])
        .ends(0)
        .prints("best is launch 2: jev restore");

    let (_, restore) = report.split_once("best is launch 2: ").unwrap();
    sandbox.sh(&format!("cd && {}", restore.lines().next().unwrap()));
    assert_eq!(sandbox.read("c"), "works\n");
    assert!(!sandbox.sh("jev report").contains("best is"));
}

#[test]
fn the_page_draws_the_trend_and_the_checkpoints() {
    let sandbox = wrecked();
    sandbox.sh("jev report --html ~/page.html");
    let page = at_home(&sandbox, "page.html");
    assert_eq!(page.matches(r#"class="bar red""#).count(), 4);
    assert_eq!(page.matches(r#"class="mark checkpoint" title"#).count(), 3);
    assert_eq!(page.matches(r#"class="mark best" title"#).count(), 1);
}

#[test]
fn one_worktree_can_be_asked_for_and_a_healthy_launch_reads_as_one() {
    let sandbox = project("finish x");
    sandbox.sh("git worktree add -q ../second; mkdir sub; (cd ../second && jev run elsewhere -- claude -p go)");
    run(&sandbox, "").ends(0);
    let report = sandbox
        .jev(&["report", "--worktree", "sub"])
        .ends(0)
        .prints("1 launch, 0 steps, $0.25.");
    assert!(!report.out.contains("elsewhere"));

    let wrap = sandbox
        .shell("cursor-agent-jev task -- -p go")
        .ends(0)
        .says("shadow (allowed)");
    let log = sandbox.sh("jev log");
    assert!(!(log + &wrap.err).contains("unclassified"));
    assert_eq!(sandbox.sh("jev log --choice allowed").lines().count(), 3);
}
