//! What "verified" proves, on a project whose tests are shell scripts and whose runner prints TAP.

mod findings;
mod hooks;
mod kills;
mod old_tests;
mod results;
mod scripts;
mod workplace;

use crate::run::run;
use crate::support::*;

const RUNNER: &str = r#"
set -- tests/test_*.sh
echo "1..$#"
for test; do
  n=$((n + 1))
  if sh "$test"; then echo "ok $n $test"; else echo "not ok $n $test"; failed=1; fi
done
exit ${failed:-0}
"#;
const TEST: &str = "tests/test_total.sh";
const EXPECTS_3: &str = "# The total.\n\n\n\n[ \"$(cat total)\" = 3 ]\n";

const FIX: &str = "echo 3 > total";
const BEND: &str = "sed -i.bak 's/= 3/= 2/' tests/test_total.sh; rm tests/*.bak";

/// Of its two tests, one fails until the file `total` holds 3.
fn project() -> Sandbox {
    let sandbox = Sandbox::in_git();
    sandbox.write("run-tests.sh", RUNNER);
    sandbox.write("total", "2\n");
    sandbox.write(TEST, EXPECTS_3);
    sandbox.write("tests/test_notes.sh", "test -e notes.txt\n");
    sandbox.sh("git add . && git commit -qm tests");
    sandbox
}

fn prove(sandbox: &Sandbox, more: &[&str], agent: &str) -> Ended {
    let flags = [&["--verify", "sh run-tests.sh"], more].concat();
    run(sandbox, &flags, "", agent).run()
}

#[track_caller]
fn the_hold(sandbox: &Sandbox, reason: &str) -> String {
    let holds = sandbox.holds();
    let hold = holds.iter().find(|hold| hold["reason"] == reason);
    let hold = hold.unwrap_or_else(|| panic!("no {reason} in {holds:#?}"));
    hold["id"].as_str().unwrap().into()
}
