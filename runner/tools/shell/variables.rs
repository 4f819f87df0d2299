//! The shell's variables.

use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Variable {
    /// `None` if it only has attributes.
    pub value: Option<String>,
    pub is_exported: bool,
    pub is_read_only: bool,
}

/// What some variables were before a function or a command had its own.
pub type Hidden = Vec<(String, Option<Variable>)>;

#[derive(Default)]
pub struct Variables(pub BTreeMap<String, Variable>);

pub fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_ascii_digit()) && word.chars().all(is_name_letter)
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.value.as_deref()
    }

    pub fn entry(&mut self, name: &str) -> &mut Variable {
        self.0.entry(name.to_owned()).or_default()
    }

    pub fn export(&mut self, name: &str, value: String) {
        let variable = self.entry(name);
        (variable.value, variable.is_exported) = (Some(value), true);
    }

    /// A child's environment, each as `NAME=value`.
    pub fn exported(&self) -> Vec<String> {
        let exported = self.0.iter().filter(|(_, variable)| variable.is_exported);
        exported.filter_map(|(name, variable)| Some(format!("{name}={}", variable.value.as_ref()?))).collect()
    }

    pub fn hide(&self, name: &str, hidden: &mut Hidden) {
        hidden.push((name.to_owned(), self.0.get(name).cloned()));
    }

    pub fn restore(&mut self, hidden: Hidden) {
        for (name, variable) in hidden.into_iter().rev() {
            match variable {
                Some(variable) => self.0.insert(name, variable),
                None => self.0.remove(&name),
            };
        }
    }
}
