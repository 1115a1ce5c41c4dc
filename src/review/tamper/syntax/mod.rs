//! Source code as tree-sitter parses it, in one form for all languages.

mod fragment;
mod source;
mod tree;

pub use fragment::completed;
pub use source::{Kind, Source, Token};
pub use tree::{Comment, Grammar, Node, Shape, Tree};
