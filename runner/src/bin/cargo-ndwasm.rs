//! The same program, under the name that makes it `cargo ndwasm`.

/// A small run makes hundreds of allocations, and the compiler millions.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ndwasm::main(std::env::args_os())
}
