//! What signals do to ndwasm.

use crate::report::ExitCode;
use crate::wasm::interrupt;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use std::sync::{Arc, Once};

/// From now on there is something to report, so only a second Ctrl-C ends the process at once.
pub fn allow_winding_up() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        let asked = || Arc::clone(&interrupt::ASKED);
        _ = flag::register_conditional_shutdown(SIGINT, ExitCode::Interrupted as i32, asked());
        _ = [SIGINT, SIGTERM].map(|signal| flag::register(signal, asked()));
    });
}
