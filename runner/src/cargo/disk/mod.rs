//! What a build tells `ndwasm clean`: where its directories are, and that they are in use.

pub mod in_use;
pub mod records;
