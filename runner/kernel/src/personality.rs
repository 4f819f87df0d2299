//! Which operating system a guest takes the machine for.

/// Most calls do the same under both. Each place where they differ asks for this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Personality {
    /// Files have no owners or permissions, names are UTF-8, and the tree has little besides the mounts.
    #[default]
    Wasi,
    /// The guest is an ordinary user of a small Linux.
    Linux,
}

/// The id of that user, and of the only group that the user is in.
pub const USER_ID: u32 = 1_000;

/// What a Linux machine is called.
pub const HOST_NAME: &str = "localhost";

/// How many bytes of memory it says that it has, whatever the limit is. Half of them are free.
pub const MACHINE_MEMORY: u64 = 16 << 30;

/// It is closed to the user, unless the world says that it is `HOME`.
pub const ROOTS_HOME: &str = "/root";
