//! Reads `/etc/hosts`, which is all that the machine knows about the names of hosts.

use super::addresses;
use crate::files::whole::read_file;
use core::net::IpAddr;

/// Shows `visit` each name with its address, in the order of the file.
pub unsafe fn each(mut visit: impl FnMut(&[u8], IpAddr)) {
    for line in read_file(c"/etc/hosts").as_deref().unwrap_or_default().split(|byte| *byte == b'\n') {
        let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let mut words = words.take_while(|word| word[0] != b'#');
        if let Some(address) = words.next().and_then(addresses::parse) {
            words.for_each(|name| visit(name, address));
        }
    }
}
