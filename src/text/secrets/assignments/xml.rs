//! The content of an element that has a secret's name.

use super::{Assignment, MAX_VALUE_BYTES, REACH, Value};
use crate::text::secrets::values::Form;

impl Assignment<'_> {
    pub(super) fn element(&self, start: usize) -> Option<Value> {
        let (content, _) = self.from(start, MAX_VALUE_BYTES).split_once("</")?;
        let text = match content.trim().strip_prefix("<![CDATA[") {
            Some(data) => data.strip_suffix("]]>").unwrap_or(data),
            None if content.contains('<') => return None,
            None => content.trim(),
        };
        Some((self.span_of(text), Form::Quoted))
    }

    pub(super) fn element_with_attributes(&self, name_end: usize) -> Option<Value> {
        let tag = self
            .before()
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == ':');
        if !tag.ends_with('<') {
            return None;
        }
        let (attributes, _) = self.from(name_end, 2 * REACH).split_once('>')?;
        if !attributes.starts_with(' ') || !attributes.ends_with(['"', '\'']) {
            return None;
        }
        self.element(name_end + attributes.len() + 1)
    }
}
