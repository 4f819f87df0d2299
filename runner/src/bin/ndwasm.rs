//! The `ndwasm` program.

fn main() -> std::process::ExitCode {
    ndwasm::main(std::env::args_os())
}
