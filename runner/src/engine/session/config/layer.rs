//! How one layer of settings lies over another: the command line over an override, and that over the file.

/// A group of settings, each of which is a key of `ndwasm.toml`.
pub trait Layer: Clone + serde::de::DeserializeOwned {
    /// The names of its fields. A key has a dash where a field has an underscore.
    const FIELDS: &[&str];

    /// Takes each value that `upper` sets. The fields in `named` are taken even if they are empty or `false`,
    /// which is how an override turns a setting off.
    fn apply(&mut self, upper: &Self, named: &[String]);

    /// These settings, with those of `lower` wherever they set nothing.
    fn over(&self, lower: &Self) -> Self {
        let mut merged = lower.clone();
        merged.apply(self, &[]);
        merged
    }
}

/// The type of a setting.
pub trait Setting {
    fn is_set(&self) -> bool;
}

impl Setting for bool {
    fn is_set(&self) -> bool {
        *self
    }
}

impl<T> Setting for Option<T> {
    fn is_set(&self) -> bool {
        self.is_some()
    }
}

impl<T> Setting for Vec<T> {
    fn is_set(&self) -> bool {
        !self.is_empty()
    }
}

/// Defines a [`Layer`]. Each field names the function that reads it from the file.
///
/// An upper layer replaces field by field, with two exceptions. The fields of a `together` answer one question, so
/// that setting any replaces all. A list in `appended` grows instead.
macro_rules! settings {
    (
        $(#[$about:meta])*
        pub struct $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty = $reader:literal,)+ }
        $(together($($member:ident),+))*
        $(appended($($list:ident),+))?
    ) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, serde::Deserialize)]
        #[serde(default, rename_all = "kebab-case")]
        pub struct $name {
            $($(#[$doc])* #[serde(deserialize_with = $reader)] pub $field: $type,)+
        }

        impl $crate::engine::session::config::layer::Layer for $name {
            const FIELDS: &[&str] = &[$(stringify!($field)),+];

            fn apply(&mut self, upper: &Self, named: &[String]) {
                let is_given = |value: &dyn $crate::engine::session::config::layer::Setting, field: &str| {
                    value.is_set() || named.iter().any(|it| it == field)
                };
                $($(let $list = [&self.$list[..], &upper.$list[..]].concat();)+)?
                $(if is_given(&upper.$field, stringify!($field)) {
                    self.$field.clone_from(&upper.$field);
                })+
                $(if $(is_given(&upper.$member, stringify!($member)))||+ {
                    $(self.$member.clone_from(&upper.$member);)+
                })*
                $($(self.$list = $list;)+)?
            }
        }
    };
}

pub(super) use settings;
