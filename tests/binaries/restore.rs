//! `jev restore` gives back exactly what was there, and destroys nothing else.

use crate::support::*;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::{ffi::OsStrExt, fs::PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// The mode and the content of each file and link, and of the folders that hold any.
type Files = BTreeMap<PathBuf, (u32, Vec<u8>)>;

fn files(folder: &Path) -> Files {
    let mut found = Files::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let metadata = path.symlink_metadata().unwrap();
        let content = if path.ends_with(".git") {
            continue;
        } else if metadata.is_symlink() {
            fs::read_link(&path)
                .unwrap()
                .into_os_string()
                .into_encoded_bytes()
        } else if metadata.is_dir() {
            let inside = files(&path);
            if inside.is_empty() {
                continue;
            }
            found.extend(inside);
            Vec::new()
        } else {
            fs::read(&path).unwrap()
        };
        found.insert(path, (metadata.permissions().mode(), content));
    }
    found
}

fn last_id(sandbox: &Sandbox) -> String {
    sandbox.checkpoints().pop().unwrap()["id"]
        .as_str()
        .unwrap()
        .into()
}

fn save(sandbox: &Sandbox) -> String {
    sandbox.sh("jev run job --read-only -- true");
    last_id(sandbox)
}

/// What git converts or overlooks, and what it does not keep.
fn add_awkward_files(sandbox: &Sandbox) {
    sandbox.sh(r#"
        git config filter.swap.clean 'tr a-m n-z'; git config filter.swap.smudge 'tr n-z a-m'
        printf '*.txt text=auto\n*.swap filter=swap\n' > .gitattributes; printf '*.log\n.env\n' > .gitignore
        printf 'a\r\nb\r\n' > crlf.txt; echo abc > same-size.swap; echo kept > tracked.log; echo one > unwatched; echo key > key
        chmod 600 key; git init -q ../library; (cd ../library; echo lib > lib.c; git add .; git commit -qm lib)
        git -c protocol.file.allow=always submodule -q add ../library vendor
        sleep 0.05; git add -f .; git commit -qm awkward; git update-index --assume-unchanged unwatched; echo two > unwatched
        echo patched >> vendor/lib.c; git init -q nested; echo inner > nested/file
        mkdir -p private/deep; echo x > private/deep/-rf; chmod 444 private/deep/-rf; chmod 555 private/deep; chmod 700 private
        ln -s nowhere dangling; ln -s private shortcut; echo x > 'two
lines'"#);
    // Some file systems refuse a name that is not UTF-8.
    let _ = fs::write(sandbox.project.join(OsStr::from_bytes(b"caf\xe9")), "latin");
}

#[test]
fn everything_comes_back_after_any_wreck_whether_copied_or_linked() {
    for (count, packing) in [(3, "true"), (1100, "true"), (1100, "git gc -q")] {
        let sandbox = Sandbox::in_git();
        (0..count)
            .for_each(|n| sandbox.write(format!("src/{}/{n}.py", n % 7), format!("N = {n}\n")));
        add_awkward_files(&sandbox);
        sandbox.sh(packing);
        let before = files(&sandbox.project);
        let wreck = "chmod -R u+w .; git reset -q --hard; git clean -qffdx; git gc -q --prune=now; rm -rf .git .gitignore *";
        sandbox
            .jev(&["run", "job", "--", "sh", "-c", wreck])
            .ends(0);
        let links = sandbox.sh("find ~/.local/state/jev/checkpoints -name '*.pack'");
        assert_eq!(!links.is_empty(), packing != "true");
        sandbox
            .jev(&["restore", "start"])
            .ends(0)
            .prints("HEAD has moved");
        assert!(
            files(&sandbox.project) == before,
            "{count} files, {packing}"
        );

        // Cutting the linked history down to what is needed loses nothing.
        sandbox.sh("jev prune --older-than 9d; chmod -R u+w .; rm -rf *; jev restore start");
        assert_eq!(
            sandbox.sh("find ~/.local/state/jev/checkpoints -name 'pack-*'"),
            ""
        );
        assert!(
            files(&sandbox.project) == before,
            "{count} files, {packing}, pruned"
        );
        sandbox.sh("chmod -R u+w .");
    }
}

#[test]
fn no_hook_filter_or_inherited_variable_has_a_say_and_git_is_not_written() {
    let sandbox = Sandbox::in_git();
    let spy = sandbox.script("spy", "touch ~/fired; cat");
    sandbox.sh(&format!("git init -q ../other; git config --global core.fsmonitor {0}; git config --global filter.spy.clean {0}", spy.display()));
    sandbox.sh(
        "echo '* filter=spy' > .gitattributes; echo mine >> notes.txt; cp -R .git ../git-before",
    );
    let inherited = "export GIT_DIR=../other/.git GIT_INDEX_FILE=~/index GIT_OBJECT_DIRECTORY=~";
    sandbox.sh(&format!(
        "{inherited}; jev run job -- rm notes.txt; rm -f ~/fired; jev diff; jev restore start"
    ));
    assert_eq!(sandbox.read("notes.txt"), "start\nmine\n");
    sandbox.sh("diff -r .git ../git-before && test ! -e ~/fired && test ! -e ~/index");
}

#[test]
fn what_no_checkpoint_holds_is_never_destroyed() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("printf '.env\\ncache\\n' > .gitignore; echo secret > .env; echo small > data; echo a > path; mkdir lib; echo a > lib/a");
    sandbox.script(
        "agent",
        "echo cache > .gitignore; head -c 9000000 /dev/zero | tee data > huge; rm path; mkdir path; echo c > path/cache
        mkdir ../outside; echo theirs > ../outside/a; rm -r lib; ln -s ../outside lib",
    );
    sandbox
        .shell("jev run job -- agent")
        .ends(0)
        .says("over 8 MB or unreadable: data, huge");
    let wrecked = files(&sandbox.project);
    sandbox
        .jev(&["restore", "start"])
        .ends(1)
        .says("in the way: data, path/cache");
    assert!(files(&sandbox.project) == wrecked);

    sandbox.sh("mv data path/cache ..");
    sandbox
        .jev(&["restore", "start", "--dry-run"])
        .ends(0)
        .prints("remove lib\n")
        .prints("write  lib/a");
    sandbox
        .jev(&["restore", "start"])
        .ends(0)
        .prints("over 8 MB or unreadable: huge");
    assert_eq!(
        sandbox.sh("cat .env data path lib/a ../outside/a; ls huge"),
        "secret\nsmall\na\na\ntheirs\nhuge\n"
    );
    assert!(
        !sandbox
            .jev(&["diff", "start", &last_id(&sandbox)])
            .ends(0)
            .out
            .contains("secret")
    );
}

#[test]
fn a_restore_takes_paths_and_refuses_beside_an_agent() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "mkdir a; echo 1 | tee a/x a/y > ab; jev run job -- sh -c 'echo 2 | tee a/x a/new > ab'",
    );
    assert_eq!(
        sandbox.sh("cd a; jev restore start -- . > /dev/null; cat * ../ab"),
        "1\n1\n2\n"
    );
    for (arguments, complaint) in [
        ("start -- typo", "typo is neither in that checkpoint"),
        ("start -- ..", "is outside"),
        ("zz", "is no checkpoint"),
        ("best", "no checkpoint has test results"),
    ] {
        sandbox
            .shell(&format!("jev restore {arguments}"))
            .ends(1)
            .says(complaint);
    }
    sandbox
        .shell("jev run job -- sh -c 'jev restore start'")
        .ends(1)
        .says("an agent is running in this worktree");
}

#[test]
fn a_damaged_store_changes_nothing() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("jev run job -- sh -c 'rm notes.txt; touch new'; rm -r ~/.local/state/jev/checkpoints/*/objects/??");
    sandbox
        .jev(&["restore", "start"])
        .ends(1)
        .says("nothing was restored")
        .says("missing or damaged");
    assert_eq!(sandbox.sh("ls"), "new\n");
}

fn edit_at_random(sandbox: &Sandbox, random: &mut fastrand::Rng) {
    let mut script = String::new();
    for _ in 0..random.usize(1..6) {
        let parts: Vec<&str> = (0..random.usize(1..4))
            .map(|_| random.choice(["a", "b", "a.b"]).unwrap())
            .collect();
        let path = parts.join("/");
        // A link leads only to a name that nothing has, so that no edit leaves the project.
        script += &match random.u8(..9) {
            0..=3 => format!(
                "mkdir -p $(dirname {path}); test -L {path} || echo {} > {path}\n",
                random.u8(..9)
            ),
            4 => format!("rm -rf {path}\n"),
            5 => format!("rm -rf {path}; ln -s nowhere/{} {path}\n", random.u8(..3)),
            6 => format!("chmod {} {path}\n", random.choice([700, 755, 775]).unwrap()),
            7 => "git add -A; git commit -qm more\n".into(),
            _ => "git reset -q --hard\n".into(),
        };
    }
    sandbox.shell(&script).run();
}

#[test]
fn random_edits_checkpoints_and_restores_leave_no_difference() {
    let sandbox = Sandbox::in_git();
    // Enough that most states are stored as differences.
    (0..80).for_each(|n| sandbox.write(format!("still/{n}"), "x"));
    let mut random = fastrand::Rng::with_seed(13);
    let mut saved = vec![(save(&sandbox), files(&sandbox.project))];
    for round in 0..70 {
        edit_at_random(&sandbox, &mut random);
        let now = files(&sandbox.project);
        if random.bool() {
            saved.push((save(&sandbox), now));
            continue;
        }
        let (id, then) = &saved[random.usize(..saved.len())];
        let undo = sandbox.jev(&["restore", id, "--json"]).ends(0).json()["undo"].take();
        assert_eq!(files(&sandbox.project), *then, "round {round}");
        saved.push((undo.as_str().unwrap().into(), now));
    }
}

#[test]
fn two_hundred_kills_lose_nothing() {
    let sandbox = Sandbox::in_git();
    let mut random = fastrand::Rng::with_seed(21);
    (0..20).for_each(|n| sandbox.write(format!("d{}/{n}", n % 4), format!("{n}")));
    let (start, original) = (save(&sandbox), files(&sandbox.project));
    let mut took = [std::time::Duration::ZERO; 2];
    for round in 0..202 {
        sandbox.sh(&format!(
            "rm -r d0; echo {round} > d0; for n in d1/* d2/* d3/new; do echo {round} $n > $n; done"
        ));
        let edited = files(&sandbox.project);
        let kind = round % 2;
        let mut command = match kind {
            0 => sandbox.jev(&["restore", &start]),
            _ => sandbox.shell("exec cursor-agent-jev job --mode guard --read-only -- -p"),
        };
        let earlier = sandbox.checkpoints().len();
        let started = Instant::now();
        let mut process = command.start();
        if round < 2 {
            process.wait();
            took[kind] = started.elapsed();
        } else {
            std::thread::sleep(took[kind].mul_f64(random.f64()));
            process.signal(nix::sys::signal::Signal::SIGKILL);
            process.wait();
        }
        // The edits are still there, or a checkpoint has them.
        match sandbox.checkpoints().get(earlier) {
            None => assert!(files(&sandbox.project) == edited, "round {round}"),
            Some(undo) => {
                sandbox.jev(&["restore", &start]).ends(0);
                assert!(files(&sandbox.project) == original, "round {round}");
                sandbox
                    .jev(&["restore", undo["id"].as_str().unwrap()])
                    .ends(0);
                assert!(files(&sandbox.project) == edited, "round {round}");
            }
        }
        sandbox.jev(&["restore", &start]).ends(0);
    }
    assert_eq!(files(&sandbox.project), original);
    assert_eq!(
        sandbox.sh(
            "find ~/.local/state/jev/checkpoints -name '*.lock' -o -path '*/checkpoints/*/tmp/*'"
        ),
        ""
    );
}

#[test]
fn a_second_restore_spares_what_the_first_did() {
    let sandbox = Sandbox::in_git();
    sandbox.sh("jev run job -- sh -c 'echo .env > .gitignore; echo key > .env'; jev restore start");
    for _ in 0..2 {
        sandbox
            .jev(&["restore", "start"])
            .ends(0)
            .prints("already matches");
    }
    assert_eq!(sandbox.read(".env"), "key\n");
}
