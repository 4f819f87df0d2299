//! Reads libtest's command line, to tell the words that select tests from those that shape its output.

/// The options that take a value.
const WITH_VALUE: [&str; 7] =
    ["--logfile", "--test-threads", "--skip", "--color", "--format", "--shuffle-seed", "-Z"];
/// With one of these the listing of tests is in another form, or goes elsewhere.
const OF_OUTPUT: [&str; 4] = ["--format", "--logfile", "--quiet", "-q"];

/// The arguments of a test binary.
pub struct LibtestArgs<'a> {
    options: Vec<(&'a str, Option<&'a str>)>,
    filters: Vec<&'a str>,
}

impl<'a> LibtestArgs<'a> {
    pub fn of(args: &'a [String]) -> LibtestArgs<'a> {
        let (mut options, mut filters) = (Vec::new(), Vec::new());
        let mut words = args.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match word.split_once('=').filter(|_| word.starts_with("--")) {
                _ if word == "--" => filters.extend(words.by_ref()),
                _ if WITH_VALUE.contains(&word) => options.push((word, words.next())),
                Some((name, value)) => options.push((name, Some(value))),
                None if word.starts_with('-') && word != "-" => options.push((word, None)),
                None => filters.push(word),
            }
        }
        LibtestArgs { options, filters }
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.options.iter().any(|(name, _)| names.contains(name))
    }

    pub fn value(&self, option: &str) -> Option<&'a str> {
        self.options.iter().rfind(|(name, _)| *name == option)?.1
    }

    /// Whether libtest would run a test of this name that is not ignored. It is for a test that no binary has.
    pub fn selects(&self, name: &str) -> bool {
        self.matches(name) && !self.has(&["--ignored"])
    }

    /// Whether the filters and `--skip` let this name through.
    pub fn matches(&self, name: &str) -> bool {
        let matches = |text: &str| if self.has(&["--exact"]) { name == text } else { name.contains(text) };
        let is_skipped =
            self.options.iter().any(|(option, text)| *option == "--skip" && text.is_some_and(matches));
        (self.filters.is_empty() || self.filters.iter().copied().any(matches)) && !is_skipped
    }

    /// The words with which libtest lists the same tests, in its plain form. It still judges them.
    pub fn selecting(&self) -> Vec<String> {
        let word = |(name, value): &(&str, Option<&str>)| match value {
            Some(value) if name.starts_with("--") => format!("{name}={value}"),
            value => format!("{name}{}", value.unwrap_or_default()),
        };
        let options = self.options.iter().filter(|(name, _)| !OF_OUTPUT.contains(name)).map(word);
        let filters = self.filters.first().map(|_| "--").into_iter().chain(self.filters.iter().copied());
        options.chain(filters.map(str::to_owned)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_selects_is_passed_on() {
        let words = "one --format json -Z unstable-options --skip --list -q --logfile=x -- --help";
        let args = Vec::from_iter(words.split(' ').map(str::to_owned));
        let args = LibtestArgs::of(&args);
        assert_eq!(args.selecting().join(" "), "-Zunstable-options --skip=--list -- one --help");
        assert_eq!((args.has(&["--list", "--help"]), args.value("--format")), (false, Some("json")));
    }
}
