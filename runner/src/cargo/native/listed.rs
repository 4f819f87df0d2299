//! A test as the list of a native build has it.

#[derive(Clone)]
pub struct NativeTest {
    pub name: String,
    pub is_ignored: bool,
}
