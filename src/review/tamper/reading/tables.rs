//! The rows that a loop or a parametrized test runs with, where they are written out.

use super::Reader;
use super::scope::{Name, Value};
use crate::review::tamper::language::rules::Declaration;
use crate::review::tamper::syntax::{Kind, Source, Token};
use crate::review::tamper::words::identifiers;
use std::ops::Range;
use std::sync::LazyLock;

pub const MAX_ROWS: usize = 300;
/// Methods that give a list's own items.
const ITERATING: &[&str] = &["iter", "into_iter", "copied", "cloned", "to_vec"];
/// Calls whose arguments are the items.
const LISTING: &[&str] = &["asList", "of"];
/// Tokens borrow their text, and the numbers of a range stand nowhere in the file.
static NUMBERS: LazyLock<Vec<String>> =
    LazyLock::new(|| (0..=MAX_ROWS).map(|number| number.to_string()).collect());

/// The values that one run of a test gives to names.
pub type Row<'a> = Vec<(Name<'a>, Option<Value<'a>>)>;

fn row_of<'a>(source: Source<'a>) -> Value<'a> {
    Value {
        is_a_row: true,
        ..Value::of(source)
    }
}

fn tuple<'a>(parts: &[&[Token<'a>]]) -> Value<'a> {
    let mut tokens = vec![Token::mark("(")];
    tokens.extend(parts.join(&Token::mark(",")));
    tokens.push(Token::mark(")"));
    row_of(Source::of(tokens))
}

/// A value whose one member is that row.
pub fn record<'a>(key: &'a str, row: &Value<'a>) -> Value<'a> {
    let head = [Token::new(key, Kind::Word, 0), Token::mark(":")];
    tuple(&[&[&head, &row.source.tokens[..]].concat()])
}

/// The part of a list, map or record that a position or a key names.
pub fn select(source: &Source, whole: &Range<usize>, key: &str) -> Option<Range<usize>> {
    let items = source.items(source.last_group(whole)?);
    let named = items
        .iter()
        .filter_map(|item| source.entry(item))
        .find(|(name, _)| *name == key);
    let is_a_list =
        source.last_group(whole) == Some(whole.start) && source.code(whole.start) != "{";
    let numbered = || {
        items
            .get(key.parse::<usize>().ok().filter(|_| is_a_list)?)
            .cloned()
    };
    named.map(|(_, value)| value).or_else(numbered)
}

pub fn cell_named<'a>(row: &Value<'a>, key: &str) -> Option<Value<'a>> {
    let is_written_out = row.is_a_row || row.source.code(0) == "{";
    let cell = select(&row.source, &row.source.all(), key).filter(|_| is_written_out)?;
    Some(row_of(row.source.part(cell)))
}

/// Those of a list, of a tuple with or without its parentheses, or of `pytest.param(...)`.
pub fn cells<'a>(row: &Value<'a>) -> Option<Vec<Value<'a>>> {
    let source = &row.source;
    let mut items = match source.last_group(&source.all()) {
        Some(open) if open == 0 || source.before(open, 1) == "param" => source.items(open),
        _ => Some(source.split(source.all(), &[","])).filter(|items| items.len() > 1)?,
    };
    items.retain(|item| source.code(item.start + 1) != "=");
    Some(
        items
            .into_iter()
            .map(|item| row_of(source.part(item)))
            .collect(),
    )
}

/// `None` unless all of them are known.
pub fn rows<'a>(source: &Source<'a>, mut range: Range<usize>) -> Option<Vec<Value<'a>>> {
    range.start += usize::from(source.code(range.start) == "&");
    if source.code(range.end.wrapping_sub(1)) == "const" {
        range.end = range.end.saturating_sub(2);
    }
    if range.len() == 3 && matches!(source.code(range.start + 1), ".." | "..=") {
        let is_inclusive = source.code(range.start + 1) == "..=";
        return counted(source, Some(range.start), range.start + 2, is_inclusive);
    }
    let open = source.last_group(&range)?;
    let items = source.items(open);
    let receiver = range.start..open.saturating_sub(2);
    let rows = match (source.before(open, 1), source.code(open), &items[..]) {
        (_, "[" | "(", _) if open == range.start => listed(source, &items)?,
        (_, "[", [bounds]) if source.mentions(bounds.clone(), &[":"]) => {
            let bound = |at: usize| source.code(at).parse::<usize>().ok();
            let all = rows(source, range.start..open)?;
            let start = if source.code(bounds.start) == ":" {
                0
            } else {
                bound(bounds.start)?
            };
            let end = if source.before(bounds.end, 1) == ":" {
                all.len()
            } else {
                bound(bounds.end - 1)?
            };
            all.get(start..end.min(all.len()))
                .filter(|_| !source.mentions(bounds.clone(), &["-"]))?
                .to_vec()
        }
        ("!", "[", _) => listed(source, &items)?,
        (_, "{", _) if open > range.start && source.mentions(range.start..open, &["["]) => {
            with_field_names(source, range.start..open, listed(source, &items)?)
        }
        (name, "(", _) if LISTING.contains(&name) && source.before(open, 2) == "." => {
            listed(source, &items)?
        }
        (name, "(", []) if ITERATING.contains(&name) => rows(source, receiver)?,
        ("items", "(", []) => entries(source, receiver)?,
        ("entries", "(", [map]) => entries(source, map.clone())?,
        ("range", "(", [end]) if end.len() == 1 => counted(source, None, end.start, false)?,
        ("range", "(", [start, end]) if start.len() + end.len() == 2 => {
            counted(source, Some(start.start), end.start, false)?
        }
        ("zip", "(", [one, other]) => {
            let (ones, others) = (rows(source, one.clone())?, rows(source, other.clone())?);
            let pairs = ones.iter().zip(&others);
            pairs
                .map(|(one, other)| tuple(&[&one.source.tokens, &other.source.tokens]))
                .collect()
        }
        _ => return None,
    };
    (rows.len() <= MAX_ROWS).then_some(rows)
}

fn listed<'a>(source: &Source<'a>, items: &[Range<usize>]) -> Option<Vec<Value<'a>>> {
    let is_computed = |item: &Range<usize>| {
        matches!(source.code(item.start), "*" | "...")
            || source
                .top_level(item.clone())
                .any(|at| matches!(source.code(at), "for" | ";"))
    };
    let are_known = items.len() <= MAX_ROWS && !items.iter().any(is_computed);
    are_known.then(|| {
        items
            .iter()
            .map(|item| row_of(source.part(item.clone())))
            .collect()
    })
}

fn entries<'a>(source: &Source<'a>, map: Range<usize>) -> Option<Vec<Value<'a>>> {
    let open = source
        .last_group(&map)
        .filter(|&open| open == map.start && source.code(open) == "{")?;
    let pair = |item: Range<usize>| match &source.split(item, &[":"])[..] {
        [key, value] if !source.mentions(value.clone(), &["for"]) => Some(tuple(&[
            source.slice(key.clone()),
            source.slice(value.clone()),
        ])),
        _ => None,
    };
    source.items(open).into_iter().map(pair).collect()
}

fn counted<'a>(
    source: &Source,
    start: Option<usize>,
    end: usize,
    is_inclusive: bool,
) -> Option<Vec<Value<'a>>> {
    let number = |at: usize| source.code(at).parse::<usize>().ok();
    let (start, end) = (
        start.map_or(Some(0), number)?,
        number(end)?.saturating_add(is_inclusive.into()),
    );
    let row = |text: &'static String| row_of(Source::of(vec![Token::new(text, Kind::Number, 0)]));
    Some(
        NUMBERS
            .get(start..end.max(start))?
            .iter()
            .map(row)
            .collect(),
    )
}

/// Go's rows may leave out the names that their `struct` gives.
fn with_field_names<'a>(
    source: &Source<'a>,
    list_type: Range<usize>,
    rows: Vec<Value<'a>>,
) -> Vec<Value<'a>> {
    let Some(open) = source
        .last_group(&list_type)
        .filter(|&open| source.before(open, 1) == "struct")
    else {
        return rows;
    };
    let starts_a_field =
        |&at: &usize| source.starts_line(at) || matches!(source.before(at, 1), "," | ";" | "{");
    let fields: Vec<usize> = source
        .top_level(source.inside(open))
        .filter(starts_a_field)
        .collect();
    let named = |row: Value<'a>| {
        let cells = row.source.items(0);
        let is_positional = row.source.code(0) == "{"
            && cells.len() == fields.len()
            && row.source.entry(&cells[0]).is_none();
        if !is_positional {
            return row;
        }
        let entry = |(&field, cell): (&usize, Range<usize>)| {
            [
                &[source.tokens[field], Token::mark(":")],
                row.source.slice(cell),
            ]
            .concat()
        };
        let entries: Vec<Vec<Token>> = fields.iter().zip(cells).map(entry).collect();
        tuple(&entries.iter().map(Vec::as_slice).collect::<Vec<_>>())
    };
    match fields.is_empty() {
        true => rows,
        false => rows.into_iter().map(named).collect(),
    }
}

impl<'a> Reader<'a> {
    /// The rows of what the tokens stand for. Its words become the unit's, known or not.
    pub(super) fn rows_of(&mut self, range: Range<usize>) -> Option<Vec<Value<'a>>> {
        let table = self.value_of(range)?;
        if !self.is_quiet && self.spend(table.source.len()) {
            self.current().words.add(&table.source);
        }
        let rows = rows(&table.source, table.source.all())?;
        // A list that starts empty is there to be filled.
        let is_filled_later = rows.is_empty() && table.may_have_changed;
        (!is_filled_later).then_some(rows)
    }

    /// One for each time that the runner calls it. `None` without a table, or with one that is not known.
    pub(super) fn rows_of_the_test(&mut self, test: &Declaration<'a>) -> Option<Vec<Row<'a>>> {
        let source = self.source();
        let parameters = self.parameter_names(self.tree, test.parameters.clone());
        let mut tables: Vec<Vec<Row>> = Vec::new();
        let mut cases = Vec::new();
        for at in test.header.clone().filter(|&at| source.code(at + 1) == "(") {
            // rstest's cases may have names.
            let name = if source.before(at, 2) == "case" && source.before(at, 1) == "::" {
                "case"
            } else {
                source.code(at)
            };
            match (name, &source.items(at + 1)[..]) {
                ("parametrize", [names, table, ..]) => {
                    let names = self.expression(names.clone());
                    let texts = names.all().filter(|&at| names.is(at, Kind::Text));
                    let names: Vec<&str> =
                        texts.flat_map(|at| identifiers(names.text(at))).collect();
                    let rows = self.rows_of(table.clone())?;
                    tables.push(rows.iter().map(|row| spread(&names, row)).collect());
                }
                ("each" | "for" | "expand", [table]) => {
                    let rows = self.rows_of(table.clone())?;
                    tables.push(
                        rows.iter()
                            .map(|row| self.given_to_a_callback(test.parameters.clone(), row))
                            .collect(),
                    );
                }
                ("case" | "test_case", _) => {
                    let row = row_of(self.expression(at + 1..source.past(at + 1)));
                    cases.push(spread(&parameters, &row));
                }
                _ => {}
            }
        }
        tables.extend(Some(cases).filter(|cases| !cases.is_empty()));
        for name in parameters {
            tables.extend(self.rows_of_the_fixture(name));
        }
        let count = tables
            .iter()
            .fold(1_usize, |count, table| count.saturating_mul(table.len()));
        let crossed = |rows: Vec<Row<'a>>, table: Vec<Row<'a>>| {
            let with_each = |row: &Row<'a>| {
                table
                    .iter()
                    .map(|other| [&row[..], other].concat())
                    .collect::<Vec<_>>()
            };
            rows.iter().flat_map(with_each).collect()
        };
        tables
            .into_iter()
            .filter(|_| count <= MAX_ROWS)
            .reduce(crossed)
    }

    /// A list is spread over the parameters, and anything else is the first one's.
    fn given_to_a_callback(&mut self, parameters: Range<usize>, row: &Value<'a>) -> Row<'a> {
        let source = self.source();
        let names = self.parameter_names(self.tree, parameters.clone());
        if source.code(parameters.start + 1) == "{" {
            return names
                .into_iter()
                .map(|name| (Name::Plain(name), cell_named(row, name)))
                .collect();
        }
        match cells(row).filter(|_| row.source.code(0) != "{") {
            Some(cells) => names
                .into_iter()
                .map(Name::Plain)
                .zip(cells.into_iter().map(Some))
                .collect(),
            None => spread(&names[..names.len().min(1)], row),
        }
    }
}

fn spread<'a>(names: &[&'a str], row: &Value<'a>) -> Row<'a> {
    let is_wrapped = row.source.mentions(0..3, &["param"]) || names.len() > 1;
    let cells = match is_wrapped {
        true => cells(row)
            .filter(|cells| cells.len() >= names.len())
            .unwrap_or_default(),
        false => vec![row.clone()],
    };
    let cell =
        |(position, name): (usize, &&'a str)| (Name::Plain(name), cells.get(position).cloned());
    names.iter().enumerate().map(cell).collect()
}
