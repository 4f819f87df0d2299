//! Takes secret values out of a guest's text, before anything cuts that text or shows it.

use super::run::observed::Observed;
use super::run::outcome::{Failure, Outcome};
use super::run::refusal::Refusal;
use super::run::result::Run;
use aho_corasick::AhoCorasick;
use data_encoding::{BASE64_NOPAD, BASE64URL_NOPAD, HEXLOWER, HEXUPPER};
use ndwasm_kernel::Capability;
use ndwasm_kernel::fs::changes::Change;
use ndwasm_kernel::trace::event::Piece;
use ndwasm_kernel::trace::thread_info::ThreadInfo;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

const MASK: &[u8] = b"***";
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The values to mask, in each form in which programs commonly print them.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    forms: Arc<[Vec<u8>]>,
    finder: Option<AhoCorasick>,
}

/// A value as it is, line by line, quoted as in Rust or JSON, in a URL, in hex, in Base64, and as Rust lists its bytes.
fn forms_of(value: &str) -> Vec<String> {
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let mut others = vec![
        unquoted(format!("{value:?}")),
        unquoted(serde_json::Value::from(value).to_string()),
        utf8_percent_encode(value, ESCAPED_IN_URLS).to_string(),
        unquoted(format!("{:?}", value.as_bytes())),
        HEXLOWER.encode(value.as_bytes()),
        HEXUPPER.encode(value.as_bytes()),
    ];
    others.extend(value.lines().map(|line| line.trim().to_owned()));
    // Base64 encodes groups of three bytes, and inside a longer text the value can start at any byte of one.
    for bytes in (0..3).filter_map(|skipped| value.as_bytes().get(skipped..)) {
        let groups = &bytes[..bytes.len() / 3 * 3];
        others.extend([BASE64_NOPAD.encode(groups), BASE64URL_NOPAD.encode(groups)]);
    }
    others.retain(|form| form.len() >= Secrets::SHORTEST_ANYWHERE);
    others.push(value.to_owned());
    others
}

impl Secrets {
    /// A shorter value, such as `1`, is masked only as a whole word, or it would blot out parts of every line.
    pub const SHORTEST_ANYWHERE: usize = 4;

    pub fn new(values: &[String]) -> Secrets {
        let values = values.iter().filter(|value| !value.trim().is_empty());
        let forms = BTreeSet::from_iter(values.flat_map(|value| forms_of(value)).map(String::into_bytes));
        // The system's limit on variables is far below the finder's own.
        let finder = (!forms.is_empty()).then(|| AhoCorasick::new(&forms).expect("the values fit"));
        Secrets { forms: forms.into_iter().collect(), finder }
    }

    /// The stretches of `text` to mask, in order and apart.
    fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let is_letter =
            |at: Option<usize>| at.and_then(|at| text.get(at)).is_some_and(u8::is_ascii_alphanumeric);
        let counts = |found: &Range<usize>| {
            found.len() >= Secrets::SHORTEST_ANYWHERE
                || !(is_letter(found.start.checked_sub(1)) || is_letter(Some(found.end)))
        };
        let all = self.finder.iter().flat_map(|finder| finder.find_overlapping_iter(text));
        let mut all = Vec::from_iter(all.map(|found| found.range()).filter(counts));
        all.sort_by_key(|found| found.start);
        all.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        all
    }

    pub fn mask(&self, text: &[u8]) -> Vec<u8> {
        let (mut masked, mut done) = (Vec::with_capacity(text.len()), 0);
        for found in self.find(text) {
            masked.extend_from_slice(&text[done..found.start]);
            masked.extend_from_slice(MASK);
            done = found.end;
        }
        masked.extend_from_slice(&text[done..]);
        masked
    }

    pub fn mask_text(&self, text: &mut String) {
        *text = String::from_utf8_lossy(&self.mask(text.as_bytes())).into_owned();
    }

    /// For a stream: how much of `text` can be masked now, because no later byte could complete a value in it.
    pub fn settled(&self, text: &[u8]) -> usize {
        let longest = self.forms.iter().map(Vec::len).max().unwrap_or(0);
        let begins_value = |start: &usize| self.forms.iter().any(|form| form.starts_with(&text[*start..]));
        let end = (text.len().saturating_sub(longest)..text.len()).find(begins_value).unwrap_or(text.len());
        self.find(text).into_iter().find(|found| found.contains(&end)).map_or(end, |found| found.start)
    }

    /// Masks a piece of a system call. That may have been cut out of a longer text at either end, by the guest's own reads
    /// and writes too, so it also hides the part of a value that lies at an end.
    fn mask_piece(&self, piece: &mut Piece) {
        let bytes = match piece {
            Piece::Plain(text) => return self.mask_text(text),
            Piece::Quoted { bytes, .. } => bytes,
        };
        let (mut hidden, len) = (self.find(bytes), bytes.len());
        let lengths = || (Secrets::SHORTEST_ANYWHERE..=len).rev();
        for form in self.forms.iter() {
            let is_within = len >= Secrets::SHORTEST_ANYWHERE && form.windows(len).any(|part| part == bytes);
            hidden.extend(is_within.then_some(0..len));
            hidden.extend(lengths().find(|part| form.ends_with(&bytes[..*part])).map(|part| 0..part));
            hidden.extend(
                lengths().find(|part| form.starts_with(&bytes[len - part..])).map(|part| len - part..len),
            );
        }
        hidden.into_iter().for_each(|range| bytes[range].fill(MASK[0]));
    }

    /// An observed value's encoding has lengths in it, so a secret is overwritten and not replaced. A short secret is left,
    /// since its bytes could as well be those of a number.
    fn mask_value(&self, observed: &mut Observed) {
        let mut name = observed.name.to_string();
        self.mask_text(&mut name);
        observed.name = name.into();
        if let Some(value) = &mut observed.value {
            let long = self.find(value).into_iter().filter(|found| found.len() >= Secrets::SHORTEST_ANYWHERE);
            long.for_each(|found| Arc::make_mut(value)[found].fill(MASK[0]));
        }
    }

    fn mask_refusal(&self, refusal: &mut Refusal) {
        if let Refusal::Capability(Capability::Program(name) | Capability::OfTool { feature: name, .. }) =
            refusal
        {
            self.mask_text(name);
        }
    }

    fn mask_failure(&self, failure: &mut Failure) {
        match failure {
            Failure::Panic { message: text, .. }
            | Failure::OtherPanic { message: text, .. }
            | Failure::Returned(text)
            | Failure::Abort(text) => self.mask_text(text),
            Failure::NoPanic
            | Failure::Compiles
            | Failure::Exit(_)
            | Failure::Trap(_)
            | Failure::Deadlock
            | Failure::Hang => {}
        }
    }

    /// Masks all that the guest said in a run. The run keeps the digest that it had.
    pub fn mask_run(&self, run: &mut Run) {
        if self.finder.is_none() {
            return;
        }
        run.unmasked_digest = Some(run.digest());
        (run.stdout, run.stderr) = (self.mask(&run.stdout), self.mask(&run.stderr));
        match &mut run.outcome {
            Outcome::Fail(failure) => self.mask_failure(failure),
            Outcome::Skipped(reason) => self.mask_text(reason),
            Outcome::Unsupported(refusal) => self.mask_refusal(refusal),
            Outcome::Pass | Outcome::Limit(_) => {}
        }
        run.refusal.iter_mut().for_each(|refusal| self.mask_refusal(refusal));
        run.own_failure.iter_mut().for_each(|failure| self.mask_failure(failure));
        for (path, change) in &mut run.changes {
            self.mask_text(path);
            match change {
                Change::File(bytes) => *bytes = Arc::new(self.mask(bytes)),
                Change::Moved(text) | Change::Link(text) => self.mask_text(text),
                Change::Directory | Change::Removed => {}
            }
        }
        run.changes.sort_by(|one, other| one.0.cmp(&other.0));
        run.observed.iter_mut().chain(&mut run.played.varying).for_each(|it| self.mask_value(it));
        run.threads.iter_mut().flat_map(ThreadInfo::texts_mut).for_each(|text| self.mask_text(text));
        let words =
            run.traced.iter_mut().flat_map(|it| it.asked.told.iter_mut().chain(&mut it.asked.deviation));
        words.for_each(|text| self.mask_text(text));
        run.calls.pieces_mut().for_each(|piece| self.mask_piece(piece));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(value: &str, text: &str) -> String {
        String::from_utf8(Secrets::new(&[value.to_owned()]).mask(text.as_bytes())).unwrap()
    }

    #[test]
    fn a_value_is_masked_in_each_common_form() {
        assert_eq!(
            masked("p@ss \"é\"", r#"a p@ss "é", "p@ss \"é\"", p%40ss%20%22%C3%A9%22"#),
            r#"a ***, "***", ***"#
        );
        assert_eq!(masked("first line\nsecond line", "  second line\n"), "  ***\n");
        for lead in ["", "u", "u:"] {
            let encoded = BASE64_NOPAD.encode(format!("{lead}made-up-value").as_bytes());
            assert!(masked("made-up-value", &encoded).len() <= 10, "{encoded}");
        }
    }

    #[test]
    fn a_call_hides_the_parts_of_a_value_that_it_has() {
        let masked = |text: &str| {
            let mut piece = Piece::quoted(text.as_bytes(), 10);
            Secrets::new(&["a-made-up-value-of-some-length".to_owned()]).mask_piece(&mut piece);
            let Piece::Quoted { bytes, shown } = piece else { unreachable!() };
            String::from_utf8_lossy(&bytes[..shown.min(bytes.len())]).into_owned()
        };
        assert_eq!(masked("the key: a-made-up-value-of-some-length"), "the key: *");
        assert_eq!(["length, ok", "up-value", "other"].map(masked), ["******, ok", "********", "other"]);
    }

    #[test]
    fn a_short_value_is_masked_as_a_whole_word() {
        assert_eq!(masked("1", "pin=1, line 12"), "pin=***, line 12");
        assert_eq!(masked("", "as it is"), "as it is");
    }

    #[test]
    fn a_stream_is_masked_wherever_it_is_cut() {
        let (secrets, text) = (Secrets::new(&["abab-c".to_owned()]), b"x ababab-c abab");
        for size in 1..text.len() {
            let (mut shown, mut held) = (Vec::new(), Vec::new());
            for chunk in text.chunks(size) {
                held.extend(chunk);
                shown.extend(secrets.mask(&Vec::from_iter(held.drain(..secrets.settled(&held)))));
            }
            assert_eq!([shown, secrets.mask(&held)].concat(), b"x ab*** abab");
        }
    }
}
