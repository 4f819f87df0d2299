//! Reads the command line that a build script gives the C compiler, and drops what is meant for another machine.

use std::path::{Path, PathBuf};

/// The options whose value is a path that ends up in line tables. It may be joined to them, or be the next word.
const WITH_PATH: &[&str] = &["-I", "-isystem", "-iquote", "-idirafter"];
/// The other options whose value may be the next word.
const WITH_VALUE: &[&str] =
    &["-D", "-U", "-x", "-include", "-imacros", "-MF", "-MT", "-MQ", "-Xclang", "-Xpreprocessor"];
const DROPPED_WITH_VALUE: &[&str] =
    &["-target", "-arch", "--sysroot", "-isysroot", "-mllvm", "-Xassembler", "-Xlinker", "--param"];
/// The starts of the options that choose the machine, debug information or hardening, or make warnings fatal. A warning that
/// only this target gives must not fail the build.
const DROPPED: &[&str] = &[
    "--param=",
    "--sysroot=",
    "--target=",
    "--coverage",
    "-Wa,",
    "-Wl,",
    "-Werror",
    "-fPI",
    "-fcf-protection",
    "-fcoverage",
    "-fdebug-",
    "-fembed-bitcode",
    "-fexceptions",
    "-ffile-prefix-map",
    "-flto",
    "-fpic",
    "-fpie",
    "-fprofile",
    "-frtti",
    "-fsanitize",
    "-fstack-",
    "-ftls-model",
    "-g",
    "-m",
    "-pedantic-errors",
    "-static",
    "-stdlib=",
];
/// With one of these, the compiler prints something and makes no object.
const QUESTIONS: &[&str] = &["-E", "-M", "-MM", "-fsyntax-only"];

#[derive(Debug, Default, PartialEq)]
pub struct Options {
    /// The options to pass on. Directories in them are absolute.
    pub kept: Vec<String>,
    /// Those that ask for a feature of a processor, such as `-mavx2`.
    pub for_processor: Vec<String>,
    /// As they were given.
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    /// Whether it has `-c`.
    pub compiles: bool,
}

impl Options {
    /// `directory` is the working directory.
    pub fn read(words: &[String], directory: &Path) -> Options {
        let (mut options, mut words) = (Options::default(), words.iter().map(String::as_str));
        while let Some(word) = words.next() {
            let mut value_of = |option: &str| match word.strip_prefix(option)? {
                "" => words.next(),
                joined => Some(joined),
            };
            if let Some(output) = value_of("-o") {
                options.output = Some(output.into());
            } else if let Some((option, path)) = WITH_PATH.iter().find_map(|it| Some((it, value_of(it)?))) {
                // The host's headers describe another C library.
                if Path::new(path) != Path::new("/usr/include") {
                    options.kept.extend([(*option).to_owned(), directory.join(path).display().to_string()]);
                }
            } else if WITH_VALUE.contains(&word) {
                options.kept.extend([word].into_iter().chain(words.next()).map(str::to_owned));
            } else if DROPPED_WITH_VALUE.contains(&word) {
                words.next();
            } else if word == "--" {
                options.inputs.extend(words.by_ref().map(PathBuf::from));
            } else {
                options.add(word);
            }
        }
        options
    }

    fn add(&mut self, word: &str) {
        match word {
            "-c" => self.compiles = true,
            _ if word == "-" || !word.starts_with('-') => self.inputs.push(word.into()),
            _ if !DROPPED.iter().any(|start| word.starts_with(start)) => self.kept.push(word.to_owned()),
            // The crate `cc` adds these by itself.
            "-m64" | "-mno-omit-leaf-frame-pointer" => {}
            _ if word.starts_with("-m") => self.for_processor.push(word.to_owned()),
            _ => {}
        }
    }

    /// Whether it only asks the compiler something, such as its version or the preprocessed source.
    pub fn is_question(&self) -> bool {
        self.inputs.is_empty() || self.kept.iter().any(|word| QUESTIONS.contains(&&**word))
    }

    pub fn is_optimised(&self) -> bool {
        self.kept.iter().rfind(|word| word.starts_with("-O")).is_some_and(|level| level != "-O0")
    }

    /// Where the object of this input goes.
    pub fn object_of(&self, input: &Path) -> PathBuf {
        let by_name = || Path::new(input.file_name().unwrap_or_default()).with_extension("o");
        self.output.clone().unwrap_or_else(by_name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Options {
        Options::read(&Vec::from_iter(line.split(' ').map(str::to_owned)), Path::new("/p"))
    }

    #[test]
    fn what_is_for_another_machine_is_dropped_and_the_rest_keeps_its_order() {
        let options = read(
            "-O2 -fPIC -gdwarf-4 --target=x -m64 -I inc -I/usr/include -D g=1 -mavx2 -Werror -fwrapv -o a.o -c -- a.c",
        );
        assert_eq!(options.kept.join(" "), "-O2 -I /p/inc -D g=1 -fwrapv");
        assert_eq!(options.for_processor, ["-mavx2"]);
        assert_eq!(options.inputs, [Path::new("a.c")]);
        assert_eq!(options.object_of("a.c".as_ref()), Path::new("a.o"));
        assert!(options.compiles && options.is_optimised() && !options.is_question());
    }

    #[test]
    fn a_call_that_makes_no_object_is_a_question() {
        assert!(read("--version").is_question() && read("-E probe.c").is_question());
        assert_eq!(read("-c src/x.c").object_of("src/x.c".as_ref()), Path::new("x.o"));
    }
}
