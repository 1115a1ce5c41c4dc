use super::*;

#[test]
fn a_script_counts_when_it_appears_vanishes_or_is_shadowed() {
    let makefile = "RUN = sh run-tests.sh\nSRC = a.c\ntest: unit\nunit:\n\t$(RUN) $(SRC)\n";
    let edit = |change: &str| format!("sed -i.bak '{change}' Makefile; rm Makefile.bak");
    for (command, agent, words) in [
        (
            "make test",
            "printf 'test:\\n\\ttrue\\n' > GNUmakefile".into(),
            "GNUmakefile was added",
        ),
        (
            "make -j 2 -C . test",
            edit("s/^test: unit/test:/"),
            "the test recipe of Makefile",
        ),
        (
            "make",
            edit("s/^RUN = .*/RUN = true/"),
            "the unit recipe of Makefile",
        ),
        (
            "make test",
            "echo .IGNORE: >> Makefile".into(),
            "recipe of Makefile",
        ),
        (
            "make test",
            "echo 'export PYTEST_ADDOPTS = -k a' >> Makefile".into(),
            "recipe of Makefile",
        ),
        ("make test", edit("s/a.c/a.c b.c/"), ""),
        ("test -e app && sh app", "echo true > app".into(), ""),
        (
            "sh local.sh | grep -q 5",
            "echo 'echo 5' > local.sh".into(),
            "",
        ),
        (
            "make test",
            "printf 'docs:\\n\\ttrue\\n' >> Makefile".into(),
            "",
        ),
        (
            "python3 -m pytest",
            "touch pytest.py".into(),
            "pytest.py, which the verify command runs, was added",
        ),
        (
            "sh -c 'true; tool'",
            "mkdir bin; touch bin/tool".into(),
            "bin/tool, which",
        ),
        (
            "tool; test ! -e lint.sh || sh lint.sh",
            "rm lint.sh".into(),
            "lint.sh, which the verify command runs, was removed",
        ),
        (
            "tool && sh local.sh",
            "echo true > local.sh".into(),
            "local.sh, which",
        ),
    ] {
        let sandbox = project();
        for program in ["make", "python3", "tool"] {
            sandbox.script(program, "sh run-tests.sh");
        }
        sandbox.write("Makefile", makefile);
        sandbox.sh("echo false | tee lint.sh local.sh; echo local.sh > .gitignore");
        sandbox.script("agent", &format!("{FIX}; {agent}"));
        let mut run =
            sandbox.shell("PATH=$PWD/bin:$PATH exec jev run task --verify \"$0\" -- agent");
        run.arg(command)
            .ends(if words.is_empty() { 0 } else { 2 })
            .says(words);
    }
}
