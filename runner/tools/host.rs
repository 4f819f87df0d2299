//! The two calls that only the tools make.

use crate::protocol::{TOOL_LACKS, TOOL_NAME};
use crate::text;

/// Room for the name of any tool.
const LONGEST_NAME: usize = 32;

/// The name that the program was installed under, whatever its first argument says.
pub fn tool_name() -> String {
    let mut name = [0; LONGEST_NAME];
    let len = libc::syscall(TOOL_NAME, name.as_mut_ptr(), name.len());
    text::decode(&name[..len.max(0) as usize])
}

/// Ends the whole run as unsupported. `feature` follows "it needs".
pub fn lacks(feature: impl AsRef<str>) -> ! {
    let hint = if feature.as_ref().contains('\r') { " (is the script saved with CRLF?)" } else { "" };
    let feature = text::encode(&format!("{}{hint}", feature.as_ref()));
    libc::syscall(TOOL_LACKS, feature.as_ptr(), feature.len());
    std::process::abort()
}

/// For arguments that are wrong, or in a form that is not implemented. The two cannot be told apart.
pub fn lacks_arguments(args: &[String]) -> ! {
    match args {
        [] => lacks("a call with no arguments"),
        _ => lacks(format!("the arguments `{}`", args.join(" "))),
    }
}
