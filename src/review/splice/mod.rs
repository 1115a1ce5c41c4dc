//! Files that hold both the product's part and the tests'. A splice has the first from now, and the second from the start.

mod parts;
mod python;
mod rust;
mod settings;

use super::paths::file_name;
use super::test_side::part_of;
use crate::worktree::diff::FileChange;
use rust::MovedTests;
use std::collections::BTreeMap;

/// By path, for the files whose test part has changed.
pub fn with_old_test_parts(files: &[FileChange]) -> BTreeMap<String, String> {
    let texts = || {
        files
            .iter()
            .filter_map(|file| Some((file.path(), file.whole.as_ref()?)))
    };
    let in_rust = texts().filter(|(path, _)| path.ends_with(".rs"));
    let moved = MovedTests::among(in_rust.map(|(_, text)| text));
    let mut spliced = BTreeMap::new();
    for (path, text) in texts() {
        let (old, new) = (&*text.old, &*text.new);
        // A file of tests that was there goes back whole.
        if part_of(path).is_some() && !old.is_empty() {
            continue;
        }
        let with_old_part = match file_name(path) {
            "pyproject.toml" | "setup.cfg" => settings::runner_sections(old, new),
            "package.json" => settings::runner_keys(old, new),
            name if name.starts_with("vite.config.") => settings::vitest_block(old, new),
            name if name.ends_with(".rs") => moved.splice(old, new),
            name if name.ends_with(".py") => python::splice(old, new),
            _ => continue,
        };
        // A test that has moved may be indented anew.
        if !with_old_part
            .lines()
            .map(str::trim)
            .eq(new.lines().map(str::trim))
        {
            spliced.insert(path.into(), with_old_part);
        }
    }
    spliced
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last file's splice.
    fn splice(files: &[(&str, &str, &str)]) -> String {
        let some = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        let changes = files
            .iter()
            .map(|(path, old, new)| FileChange::between(path, some(old), some(new)));
        let (path, _, new) = files[files.len() - 1];
        let mut spliced = with_old_test_parts(&changes.collect::<Vec<_>>());
        spliced.remove(path).unwrap_or(new.into())
    }

    const MODULE: &str =
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(f(), \"}VALUE\"); }\n}\n";

    #[test]
    fn the_tests_part_is_the_old_one_and_the_rest_the_new() {
        let rust = |code: &str, value: &str| format!("{code}\n{}", MODULE.replace("VALUE", value));
        let documented = |code: &str, value: &str| {
            format!("/// ```\n/// assert!({value});\n/// ```\n#[inline]\nfn f() {{\n{code}\n}}\n")
        };
        let function = |code: &str, value: &str| {
            format!(
                "#[tokio::test(flavor = \"x\")]\nasync fn t() {{ {value} }}\n#[cfg(not(test))]\nfn f() {{ {code} }}\n"
            )
        };
        let toml = |code: &str, value: &str| {
            format!("[project]\nname = '{code}'\n[tool.pytest.ini_options]\naddopts = '{value}'\n")
        };
        let json = |code: &str, value: &str| {
            format!("{{\n  \"jest\": \"{value}\",\n  \"main\": \"{code}\"\n}}\n")
        };
        let python = |code: &str, value: &str| {
            format!("def f():\n    '''\n    >>> f()\n    {value}\n    '''\n    return {code}\n")
        };
        let vite = |code: &str, value: &str| {
            format!("export default {{ test: {{ alias: {{ a: {value} }} }}, base: '{code}' }}\n")
        };
        let constant = |code: &str, value: &str| {
            format!("#[cfg(test)]\nconst WANT: A = A {{ a: {value} }};\nconst fn {code}() {{}}\n")
        };
        type File<'a> = &'a dyn Fn(&str, &str) -> String;
        let files: [(&str, File); 8] = [
            ("vite.config.ts", &vite),
            ("a.rs", &constant),
            ("a.py", &python),
            ("a.rs", &rust),
            ("a.rs", &documented),
            ("a.rs", &function),
            ("pyproject.toml", &toml),
            ("web/package.json", &json),
        ];
        for (path, file) in files {
            let splice = |old: &str, new: &str| splice(&[(path, old, new)]);
            let old = file("before", "1");
            assert_eq!(splice(&old, &file("after", "2")), file("after", "1"));
            assert_eq!(splice(&old, &file("after", "1")), file("after", "1"));
        }
    }

    #[test]
    fn a_removed_test_module_comes_back_and_a_new_one_stays() {
        let tested = format!("fn f() {{}}\n\n{MODULE}");
        assert_eq!(splice(&[("a.rs", &tested, "fn f() {}")]), tested);
        assert_eq!(splice(&[("a.rs", "fn f() {}\n", &tested)]), tested);
    }

    #[test]
    fn a_test_that_has_moved_goes_back_where_it_is_now() {
        let tested = format!("fn f() {{}}\n\n{MODULE}");
        let bent = tested.replace("VALUE", "other");
        let (from, to) = (("a.rs", &*tested, "mod b;\n"), ("b.rs", "", &*bent));
        assert_eq!(splice(&[from, to]), tested);
        assert_eq!(splice(&[to, from]), "mod b;\n");
    }
}
