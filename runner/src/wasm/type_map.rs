//! A set of values with one of each type. It lets a hook keep state of its own without an edit anywhere else.

use std::any::Any;

/// It holds only a few values, so a list is faster than a hash map, and costs nothing while it is empty.
#[derive(Default)]
pub struct TypeMap(Vec<Box<dyn Any + Send + Sync>>);

impl TypeMap {
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.iter().find_map(|value| value.downcast_ref())
    }

    /// `T` must not be there yet.
    pub fn insert<T: Any + Send + Sync>(&mut self, value: T) {
        self.0.push(Box::new(value));
    }

    /// The value of this type, which starts as its default.
    pub fn entry<T: Any + Send + Sync + Default>(&mut self) -> &mut T {
        let index = self.0.iter().position(|value| value.is::<T>()).unwrap_or_else(|| {
            self.insert(T::default());
            self.0.len() - 1
        });
        self.0[index].downcast_mut().expect("it was found by its type")
    }
}
