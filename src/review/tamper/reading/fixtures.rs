//! A set-up function's or a fixture's body counts as that of each test that it serves.

use super::Reader;
use super::helpers::Helper;
use super::scope::{Name, Value};
use super::tables::Row;
use crate::review::tamper::language::rules::Declaration;
use crate::review::tamper::syntax::Kind;

const MAX_NAMESAKES: usize = 32;
/// Where a fixture with several values finds its own.
const PARAMETRIZED_FIXTURE: &str = "request";

impl<'a> Reader<'a> {
    /// What the runner does before the test: its set-up functions, and the fixtures that it asks for.
    pub(super) fn set_up(&mut self, test: &Declaration<'a>, parameters: &[&'a str]) {
        let source = self.source();
        let applies = |helper: &&Helper| {
            helper
                .node()
                .parent
                .is_none_or(|parent| self.outer_definitions.contains(&parent))
        };
        let set_ups: Vec<Helper> = self
            .helpers
            .set_ups
            .iter()
            .take(MAX_NAMESAKES * MAX_NAMESAKES)
            .filter(applies)
            .cloned()
            .collect();
        for helper in set_ups {
            self.use_fixture(&helper, test.body.start);
        }
        let asks_in_its_header = source.mentions(test.header.clone(), &["usefixtures"]);
        let in_header = test
            .header
            .clone()
            .filter(|&at| asks_in_its_header && source.is(at, Kind::Text));
        for name in in_header
            .map(|at| source.text(at))
            .chain(parameters.iter().copied())
        {
            self.ask_for_fixture(name, test.body.start);
        }
    }

    fn fixture_named(&self, name: &str) -> Option<Helper<'a>> {
        self.helper_named(name, |helper| helper.is_marked(&["fixture"]))
    }

    /// A row may have given it a value already, which for a fixture with several is that of its request.
    fn ask_for_fixture(&mut self, name: &'a str, at: usize) {
        let given = self.names.get(Name::Plain(name)).cloned();
        let has_rows = |fixture: &Helper| fixture.is_marked(&["params"]);
        if let Some(fixture) = self
            .fixture_named(name)
            .filter(|fixture| given.is_none() || has_rows(fixture))
        {
            self.names.set(Name::Plain(PARAMETRIZED_FIXTURE), given);
            let value = self.use_fixture(&fixture, at);
            let value = value.map(|value| Value {
                is_a_row: has_rows(&fixture),
                ..value
            });
            self.names.set(Name::Plain(name), value);
        }
    }

    fn use_fixture(&mut self, fixture: &Helper<'a>, at: usize) -> Option<Value<'a>> {
        if !self.spend(fixture.node().body.len()) {
            return None;
        }
        self.followed.insert(fixture.name);
        self.calls_under_way.push(fixture.name);
        for name in self.parameter_names(fixture.tree, fixture.node().parameters.clone()) {
            self.ask_for_fixture(name, at);
        }
        self.calls_under_way.pop();
        self.run(fixture, Row::new(), at)
    }

    /// Those of `@pytest.fixture(params=...)`, each as the request that holds it.
    pub(super) fn rows_of_the_fixture(&mut self, name: &'a str) -> Option<Vec<Row<'a>>> {
        let fixture = self
            .fixture_named(name)
            .filter(|fixture| std::ptr::eq(fixture.tree, self.tree))?;
        let source = self.source();
        let call = fixture
            .header
            .clone()
            .find(|&at| source.code(at) == "fixture")?;
        let table = super::tables::select(source, &(call..source.past(call + 1)), "params")?;
        let rows = self.rows_of(table)?;
        Some(
            rows.iter()
                .map(|row| vec![(Name::Plain(name), Some(super::tables::record("param", row)))])
                .collect(),
        )
    }
}
