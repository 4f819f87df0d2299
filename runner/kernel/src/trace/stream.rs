//! Hands each event to the readers that a run has.

use super::event::{Event, Origin};
use std::any::Any;

pub trait Reader: Any + Send {
    fn read(&mut self, origin: Origin, event: &Event);

    /// Whether it has read something for which it needs an [`Event::Stack`].
    fn wants_stack(&self) -> bool {
        false
    }

    /// Whether it reads [`Event::Call`], which is slow to make.
    fn wants_calls(&self) -> bool {
        false
    }
}

#[derive(Default)]
pub struct EventStream {
    readers: Vec<Box<dyn Reader>>,
}

impl EventStream {
    pub fn subscribe(&mut self, reader: impl Reader) {
        self.readers.push(Box::new(reader));
    }

    /// What the reader of this type has kept, which is nothing if the run had none.
    pub fn take<R: Reader + Default>(&mut self) -> R {
        let mut readers = self.readers.iter_mut();
        let reader = readers.find_map(|reader| (&mut **reader as &mut dyn Any).downcast_mut::<R>());
        reader.map(std::mem::take).unwrap_or_default()
    }

    #[inline]
    pub fn wants_calls(&self) -> bool {
        self.readers.iter().any(|reader| reader.wants_calls())
    }

    pub(crate) fn has_readers(&self) -> bool {
        !self.readers.is_empty()
    }

    #[inline]
    pub(crate) fn emit(&mut self, origin: Origin, event: &Event) {
        self.readers.iter_mut().for_each(|reader| reader.read(origin, event));
    }

    #[inline]
    pub(crate) fn wants_stack(&self) -> bool {
        self.readers.iter().any(|reader| reader.wants_stack())
    }
}
