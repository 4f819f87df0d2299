//! The packages of the benchmark.

pub struct Package {
    pub name: &'static str,
    pub version: &'static str,
    /// Cargo's options for the features that its tests need.
    pub features: &'static [&'static str],
    /// Cargo's option for the targets that have its tests.
    pub targets: &'static str,
    /// A `.cargo/config.toml` without which its tests do not build natively.
    pub config: Option<&'static str>,
    /// Whether its `Cargo.lock` names versions that no longer build or cannot be had.
    pub is_lock_stale: bool,
}

const fn package(name: &'static str, version: &'static str) -> Package {
    Package { name, version, features: &[], targets: "--tests", config: None, is_lock_stale: false }
}

pub const LIBRARIES: &[Package] = &[
    package("async-channel", "2.5.0"),
    package("bb8", "0.9.1"),
    Package { features: &["--all-features"], ..package("deadpool", "0.13.1") },
    package("either", "1.19.0"),
    package("flexi_logger", "0.31.10"),
    package("flume", "0.12.0"),
    package("glob", "0.3.4"),
    package("heck", "0.5.0"),
    // It denies warnings, and names a system that this Rust does not know.
    Package {
        features: &["--all-features"],
        config: Some("build.rustflags = ['--cap-lints=warn']"),
        ..package("mio", "1.2.6")
    },
    package("parking_lot", "0.13.0"),
    package("rayon-core", "1.13.0"),
    package("rwini", "0.1.1"),
    package("semver", "1.0.28"),
    package("similar", "3.3.0"),
    package("smallvec", "1.16.7"),
    package("strsim", "0.11.1"),
    package("tempfile", "3.27.0"),
    package("threadpool", "1.8.1"),
    // Its tests use tokio-test and tokio-stream, which would bring a second copy of it.
    Package {
        features: &["--features=full,test-util"],
        config: Some("patch.crates-io.tokio.path = '.'"),
        is_lock_stale: true,
        ..package("tokio", "1.55.1")
    },
    // Its unit tests include files that are not published.
    Package { targets: "--test=*", ..package("zstd", "0.14.6") },
];

pub const APPLICATIONS_AND_SERVERS: &[Package] = &[
    package("b3sum", "1.8.7"),
    package("choose", "1.3.7"),
    package("csview", "1.3.4"),
    package("diffr", "0.1.5"),
    package("fd-find", "10.5.0"),
    package("hexyl", "0.17.0"),
    package("hx", "0.7.1"),
    package("mini-redis", "0.4.1"),
    package("ruplacer", "0.10.0"),
    Package { is_lock_stale: true, ..package("tiny_http", "0.12.0") },
];
