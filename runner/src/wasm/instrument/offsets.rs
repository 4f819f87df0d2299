//! Maps offsets in the instrumented module to addresses in the original's code section.

use ndwasm_kernel::trace::event::CodeAddress;

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct OffsetMap {
    /// Pairs of a new and an old offset, in order. From each pair to the next, the code is the same.
    pub anchors: Vec<(u32, u32)>,
    /// Where the new code section starts in its module, and where the wrappers start in it.
    pub base: usize,
    pub wrappers: usize,
}

impl OffsetMap {
    /// `None` inside a wrapper.
    pub fn original(&self, offset: usize) -> Option<CodeAddress> {
        let offset = offset.checked_sub(self.base).filter(|offset| *offset < self.wrappers)? as u32;
        let before = self.anchors.partition_point(|(new, _)| *new <= offset).checked_sub(1)?;
        let (new, old) = self.anchors[before];
        Some(CodeAddress::new(old + (offset - new)))
    }
}
