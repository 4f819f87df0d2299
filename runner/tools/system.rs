//! Descriptors and programs by the libc's own calls, for which std's types would add buffers and checks.

use crate::text;
use libc::{c_char, c_int};
use std::ffi::{CStr, CString};
use std::io::{Error, ErrorKind, Result};

/// Where a program is looked for if there is no `PATH`.
pub const DEFAULT_PATH: &str = "/bin:/usr/bin";

pub fn checked<T: Default + PartialOrd>(result: T) -> Result<T> {
    if result < T::default() { Err(Error::last_os_error()) } else { Ok(result) }
}

/// Makes a call again for as long as a signal's handler interrupts it.
pub fn uninterrupted<T>(mut call: impl FnMut() -> Result<T>) -> Result<T> {
    loop {
        match call() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

pub fn read(fd: c_int, buffer: &mut [u8]) -> Result<usize> {
    checked(unsafe { libc::read(fd, buffer.as_mut_ptr().cast(), buffer.len()) }).map(|len| len as usize)
}

pub fn read_to_end(fd: c_int) -> Result<Vec<u8>> {
    let (mut all, mut block) = (Vec::new(), [0; 8192]);
    while let len @ 1.. = uninterrupted(|| read(fd, &mut block))? {
        all.extend(&block[..len]);
    }
    Ok(all)
}

pub fn write_all(fd: c_int, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        let len = uninterrupted(|| checked(unsafe { libc::write(fd, bytes.as_ptr().cast(), bytes.len()) }))?;
        bytes = &bytes[len as usize..];
    }
    Ok(())
}

/// Writes a line to standard error in one piece. There is nowhere to report that it fails.
pub fn write_error(line: &str) {
    _ = write_all(libc::STDERR_FILENO, &text::encode(&format!("{line}\n")));
}

pub fn close(fd: c_int) {
    unsafe { libc::close(fd) };
}

pub fn may_access(path: &str, mode: c_int) -> bool {
    unsafe { libc::access(text::c_string(path).as_ptr(), mode) == 0 }
}

/// The libc's words for an error, without the number that std adds.
pub fn reason(error: &Error) -> String {
    let of_code = |code| text::decode(unsafe { CStr::from_ptr(libc::strerror(code)) }.to_bytes());
    error.raw_os_error().map_or_else(|| error.to_string(), of_code)
}

/// The environment variables, in their order.
pub fn variables() -> Vec<(String, String)> {
    std::env::vars_os().map(|(name, value)| (text::of_os(name), text::of_os(value))).collect()
}

/// A list of strings that ends in a null pointer.
struct Texts {
    pointers: Vec<*mut c_char>,
    _owners: Vec<CString>,
}

impl Texts {
    fn new(texts: &[String]) -> Texts {
        let owners = Vec::from_iter(texts.iter().map(|it| text::c_string(it)));
        let pointers = owners.iter().map(|it| it.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect();
        Texts { pointers, _owners: owners }
    }
}

/// A program that is to be started.
pub struct Program<'a> {
    pub file: &'a str,
    pub args: &'a [String],
    /// Each is `NAME=value`.
    pub variables: &'a [String],
    /// Where to look for a file that has no slash in its name.
    pub search_path: &'a str,
}

impl Program<'_> {
    /// The libc searches the caller's own `PATH`. It is left to search, since the host then notes the name of a program
    /// that is missing.
    fn prepare(&self) -> (CString, Texts, Texts) {
        let search_path = text::path(self.search_path).into_os_string();
        if !self.file.contains('/') && std::env::var_os("PATH").as_ref() != Some(&search_path) {
            unsafe { std::env::set_var("PATH", search_path) };
        }
        (text::c_string(self.file), Texts::new(self.args), Texts::new(self.variables))
    }

    /// Gives the id of the child. Each pair is a descriptor, and the number that the child has it under.
    pub fn spawn(&self, duplicates: &[(c_int, c_int)]) -> Result<libc::pid_t> {
        let ((file, args, variables), mut id) = (self.prepare(), 0);
        let (args, variables) = (args.pointers.as_ptr(), variables.pointers.as_ptr());
        let code = unsafe {
            let mut actions = std::mem::zeroed();
            libc::posix_spawn_file_actions_init(&mut actions);
            for (from, to) in duplicates {
                libc::posix_spawn_file_actions_adddup2(&mut actions, *from, *to);
            }
            let code =
                libc::posix_spawnp(&mut id, file.as_ptr(), &actions, std::ptr::null(), args, variables);
            libc::posix_spawn_file_actions_destroy(&mut actions);
            code
        };
        if code == 0 { Ok(id) } else { Err(Error::from_raw_os_error(code)) }
    }

    /// It returns only if it fails.
    pub fn exec(&self) -> Error {
        let (file, args, variables) = self.prepare();
        unsafe {
            libc::execvpe(file.as_ptr(), args.pointers.as_ptr().cast(), variables.pointers.as_ptr().cast())
        };
        Error::last_os_error()
    }

    /// Starts it with `start`. A file that is no program and has no `#!` line is a script for `shell`.
    pub fn or_as_script<T>(&self, shell: &str, start: impl Fn(&Program) -> Result<T>) -> Result<T> {
        match start(self) {
            Err(error) if error.raw_os_error() == Some(libc::ENOEXEC) => {
                let script = search(self.file, self.search_path, libc::X_OK).ok_or(error)?;
                let args = [&[shell.to_owned(), script], &self.args[1..]].concat();
                start(&Program { file: shell, args: &args, ..*self })
            }
            result => result,
        }
    }
}

/// The first file of this name in these directories that allows this access. A name with a slash is a path already.
pub fn search(name: &str, directories: &str, mode: c_int) -> Option<String> {
    let serves = |path: &String| text::path(path).is_file() && may_access(path, mode);
    if name.contains('/') {
        return Some(name.to_owned()).filter(serves);
    }
    directories
        .split(':')
        .map(|it| if it.is_empty() { name.to_owned() } else { format!("{it}/{name}") })
        .find(serves)
}

/// The names in a directory, sorted, so that nothing depends on the order in which it lists them.
pub fn names_in(directory: &str) -> Result<Vec<String>> {
    let entries = std::fs::read_dir(text::path(directory))?;
    let mut names = entries.map(|entry| Ok(text::of_os(entry?.file_name()))).collect::<Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

/// Sets the umask, and gives the last.
pub fn replace_umask(mask: u32) -> u32 {
    unsafe { libc::umask(mask) }
}

pub fn umask() -> u32 {
    let mask = replace_umask(0);
    replace_umask(mask);
    mask
}
