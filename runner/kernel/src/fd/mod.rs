//! File descriptors, in the three levels that POSIX has.
//!
//! A descriptor is a number in a process's [`table`]. It refers to an open file [`description`], which duplicates
//! share, with their position and flags. Behind that is an [`object`]. Each kind of object has one file here or in
//! [`channels`].

pub mod buffer;
pub mod channels;
pub mod description;
pub mod directory;
pub mod file;
pub mod generated;
pub mod locks;
pub mod object;
pub mod readiness;
pub mod stdio;
pub mod table;
