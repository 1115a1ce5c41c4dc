//! A call as a person would write it, without the JSON around its arguments.

use super::row::Row;
use serde_json::Value;

/// What a call is about comes first, and of an edit the new text before the old.
const LEADING_KEYS: &[&str] = &[
    "command",
    "cmd",
    "pattern",
    "query",
    "url",
    "file_path",
    "filePath",
    "path",
    "absolute_path",
    "target_file",
    "description",
    "subject",
    "new_string",
    "newString",
    "new_str",
];
const PATCH_MARKS: &[&str] = &["*** Begin Patch", "*** End Patch"];

#[derive(Default)]
pub struct Call {
    pub text: String,
    /// The tool's name and those of its parameters, which say nothing of the project.
    pub vocabulary: Vec<String>,
}

impl Call {
    pub fn of(row: &Row, arguments: Option<&Value>) -> Self {
        let Some(arguments) = arguments else {
            let lines = row.input.lines().filter(|line| !PATCH_MARKS.contains(line));
            return Self {
                text: lines.collect::<Vec<_>>().join("\n"),
                vocabulary: vec![row.tool.to_string()],
            };
        };
        let mut call = Self {
            text: row.tool.to_string(),
            vocabulary: vec![row.tool.to_string()],
        };
        call.add(arguments);
        call
    }

    /// Numbers and switches mean nothing without their names.
    fn add(&mut self, value: &Value) {
        match value {
            Value::String(text) if !text.is_empty() => self.text.extend([" ", text]),
            Value::Array(items) => items.iter().for_each(|item| self.add(item)),
            Value::Object(fields) => {
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by_key(|(key, _)| {
                    LEADING_KEYS
                        .iter()
                        .position(|leading| leading == key)
                        .unwrap_or(usize::MAX)
                });
                for (key, field) in fields {
                    self.vocabulary.push(key.clone());
                    if matches!(&**key, "old_string" | "oldString" | "old_str") {
                        self.text += " IN PLACE OF";
                    }
                    if !is_bookkeeping(key) {
                        self.add(field);
                    }
                }
            }
            _ => {}
        }
    }
}

fn is_bookkeeping(key: &str) -> bool {
    matches!(
        key,
        "id" | "item" | "output_mode" | "workdir" | "status" | "activeForm"
    ) || key.ends_with("_id")
        || key.ends_with("Id")
}
