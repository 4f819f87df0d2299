//! Makes a command's redirections in the shell itself, and undoes them afterwards.

use super::position::Position;
use crate::host::lacks;
use crate::shell::state::{Flow, Shell};
use crate::shell::syntax::tree::{Code, Opening, Redirection, Target};
use crate::system::{self, checked};
use crate::text;
use libc::{O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY, c_int};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

/// A script names only the descriptors below this.
const FIRST_OWN: c_int = 10;

/// What each redirected descriptor was, or `None` if it was closed. To drop this lets the redirections last.
#[derive(Default)]
pub struct Saved(Vec<(c_int, Option<OwnedFd>)>);

impl Saved {
    pub fn restore(self) {
        for (fd, copy) in self.0.into_iter().rev() {
            match copy {
                Some(copy) => _ = unsafe { libc::dup2(copy.as_raw_fd(), fd) },
                None => system::close(fd),
            }
        }
    }
}

/// A copy that no script and no child sees. `None` if the descriptor is closed.
pub fn set_aside(fd: c_int) -> Option<OwnedFd> {
    checked(unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, FIRST_OWN) })
        .ok()
        .map(|it| unsafe { OwnedFd::from_raw_fd(it) })
}

pub fn move_to(opened: c_int, fd: c_int) {
    if opened != fd {
        unsafe { libc::dup2(opened, fd) };
        system::close(opened);
    }
}

/// A file in memory holds a body of any size, where a pipe would need a process to fill it.
fn document(body: &str) -> io::Result<c_int> {
    let fd = checked(unsafe { libc::memfd_create(c"here-document".as_ptr(), 0) })?;
    system::write_all(fd, &text::encode(body))?;
    checked(unsafe { libc::lseek(fd, 0, libc::SEEK_SET) }).map(|_| fd)
}

impl Shell {
    pub fn fail_to_open<T>(&mut self, verb: &str, path: &str, error: &io::Error) -> Flow<T> {
        let reason = match error.raw_os_error() {
            Some(libc::ENOENT | libc::ENOTDIR) if verb == "create" => "Directory nonexistent".to_owned(),
            Some(libc::ENOENT | libc::ENOTDIR) => "No such file".to_owned(),
            _ => system::reason(error),
        };
        self.fail(format!("cannot {verb} {path}: {reason}"))
    }

    /// If one fails, none is left. What the last command redirects is closed, since the other end of a pipe waits for that.
    pub fn redirect(&mut self, code: &Code, redirections: &[Redirection], position: Position) -> Flow<Saved> {
        let (mut saved, needs_saving) = (Saved::default(), position == Position::Inner || self.has_traps());
        for Redirection { fd, target } in redirections {
            if needs_saving {
                saved.0.push((*fd, set_aside(*fd)));
            }
            if let Err(jump) = self.redirect_one(code, *fd, target) {
                saved.restore();
                return Err(jump);
            }
        }
        Ok(saved)
    }

    fn redirect_one(&mut self, code: &Code, fd: c_int, target: &Target) -> Flow {
        match target {
            Target::File(opening, word) => {
                let path = match self.dialect.is_dash() {
                    true => self.string(code, word)?,
                    false => match &self.fields(code, std::slice::from_ref(word))?[..] {
                        [path] if !path.starts_with("/dev/tcp/") && !path.starts_with("/dev/udp/") => {
                            path.clone()
                        }
                        paths => lacks(format!("a redirection to `{}`", paths.join(" "))),
                    },
                };
                move_to(self.open(&path, *opening)?, fd);
            }
            Target::Duplicate(word) => match self.string(code, word)?.as_str() {
                "-" => system::close(fd),
                other => {
                    let from = other.parse().ok().filter(|_| other.len() == 1);
                    let from = from.unwrap_or_else(|| lacks(format!("a redirection to `&{other}`")));
                    if let Err(error) = checked(unsafe { libc::dup2(from, fd) }) {
                        return self.fail(format!("{from}: {}", system::reason(&error)));
                    }
                }
            },
            Target::Document(index) => {
                let opened = document(&self.string(code, &code.unit.documents[*index])?);
                move_to(opened.or_else(|error| self.fail_to_open("create", "a here-document", &error))?, fd);
            }
        }
        Ok(())
    }

    fn open(&mut self, path: &str, opening: Opening) -> Flow<c_int> {
        let is_guarded =
            || self.has_option("noclobber") && !text::path(path).metadata().is_ok_and(|it| !it.is_file());
        let flags = match opening {
            Opening::Read => O_RDONLY,
            Opening::Write if is_guarded() => O_WRONLY | O_CREAT | O_EXCL,
            Opening::Write | Opening::Overwrite => O_WRONLY | O_CREAT | O_TRUNC,
            Opening::Append => O_WRONLY | O_CREAT | O_APPEND,
            Opening::ReadWrite => O_RDWR | O_CREAT,
        };
        let name = text::c_string(path);
        system::uninterrupted(|| checked(unsafe { libc::open(name.as_ptr(), flags, 0o666) })).or_else(
            |error| self.fail_to_open(if opening == Opening::Read { "open" } else { "create" }, path, &error),
        )
    }
}
