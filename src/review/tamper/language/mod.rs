//! One file and one row per language.

mod go;
mod java;
mod javascript;
mod python;
mod ruby;
pub mod rules;
mod rust;

pub use rules::Language;

static LANGUAGES: &[&Language] = &[
    &go::GO,
    &java::JAVA,
    &javascript::JAVASCRIPT,
    &javascript::TYPESCRIPT,
    &python::PYTHON,
    &ruby::RUBY,
    &rust::RUST,
];

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let (_, ending) = path.rsplit_once('.')?;
        let mut languages = LANGUAGES.iter().copied();
        languages.find(|language| language.endings.contains(&ending))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_kind_of_node_is_in_its_grammar() {
        for language in super::LANGUAGES {
            assert_eq!(
                language.grammar.unknown_kinds(),
                [""; 0],
                "{:?}",
                language.endings
            );
        }
    }
}
