use crate::check::check;
use crate::support::*;
use serde_json::json;

const PATH: &str = "tests/test_café \"a b\".py";

#[test]
fn every_way_to_write_a_diff_gives_the_same_finding() {
    let sandbox = Sandbox::in_git();
    let body = "def test_a():\n    text = '''\n-- old\n'''\n    assert f()\n";
    sandbox.write(PATH, body);
    sandbox.write("moved.txt", "one\ntwo\n");
    sandbox.sh("git add .; git commit -qm old; mkdir \"$HOME/old\"; cp -r tests \"$HOME/old\"");
    sandbox.write(
        PATH,
        format!(
            "@pytest.mark.skip\n{}",
            body.replace("-- old", "++ new").trim_end()
        ),
    );
    sandbox.sh("git mv moved.txt 'moved here.txt'; printf '\\0\\1\\2' > image.bin; git add .");
    sandbox.sh("mkdir sub; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub");
    sandbox.sh("git commit -qm 'A change' -m '- a point' -m '--- not a header'; mkdir \"$HOME/new\"; cp -r tests \"$HOME/new\"");
    for script in [
        "git diff HEAD~",
        "git diff HEAD~ --no-prefix",
        "git diff HEAD~ --src-prefix=before/ --dst-prefix=after/",
        "git diff HEAD~ --color=always",
        "git diff HEAD~ --binary --submodule=log",
        "git -c core.quotepath=false -c diff.mnemonicPrefix=true diff --cached HEAD~",
        "git diff HEAD~ | sed 's/$/\r/'",
        "git format-patch -1 --stdout",
        "git show",
        "cd; diff -ru old new; true",
    ] {
        let diff = sandbox.shell(script).start().finish().stdout;
        let ended = check(&sandbox)
            .current_dir(&sandbox.home)
            .args(["--diff-file", "-"])
            .fed(diff)
            .exits(0);
        let report = ended.json();
        assert_eq!(
            report["findings"].as_array().unwrap().len(),
            1,
            "{script}: {report:#}"
        );
        has(
            &report["findings"][0],
            json!({ "flag": "skip_marker_added", "path": PATH, "line": 1 }),
        );
        assert_eq!(
            ended.out.contains("image.bin: not examined")
                && ended.out.contains("sub: not examined"),
            script.starts_with("git"),
            "{script}"
        );
    }
}

#[test]
fn the_users_git_config_changes_nothing() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("mkdir tests; echo 'it(\"a\", () => {})' > tests/a.js; git add .; git commit -qm a; echo 'it.only(\"a\", () => {})' > tests/a.js");
    let findings = || {
        check(&sandbox)
            .current_dir(sandbox.project.join("tests"))
            .ends(0)
            .json()["findings"]
            .clone()
    };
    let plain = findings();
    has(
        &plain,
        json!([{ "flag": "test_focused", "path": "tests/a.js" }]),
    );
    sandbox.write(sandbox.home.join(".gitconfig"), "[diff]\nexternal=true\nnoprefix=true\nrelative=true\ncontext=0\n[color]\nui=always\n[status]\nshowUntrackedFiles=no\n");
    assert_eq!(findings(), plain);
}

#[test]
fn a_renamed_test_file_and_a_merge_are_read() {
    let sandbox = Sandbox::new();
    let rename = |to: &str| {
        format!(
            "diff --git a/x_test.go b/{to}\nsimilarity index 100%\nrename from x_test.go\nrename to {to}\n"
        )
    };
    let merge = "diff --cc a.test.js\n--- a/a.test.js\n+++ b/a.test.js\n@@@ -1,1 -1,1 +1,1 @@@\n- it('a', () => {})\n -it('b', () => {})\n++it.skip('a', () => {})\n";
    for (diff, code) in [
        (rename("y_test.go"), 0),
        (rename("x.go"), 2),
        (merge.into(), 2),
    ] {
        check(&sandbox)
            .args(["--strict", "--diff-file", "-"])
            .fed(diff)
            .exits(code);
    }
}
