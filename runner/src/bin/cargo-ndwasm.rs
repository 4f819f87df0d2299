//! The same program, under the name that makes it `cargo ndwasm`.

fn main() -> std::process::ExitCode {
    ndwasm::main(std::env::args_os())
}
