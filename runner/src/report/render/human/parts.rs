//! The pieces that a terminal's reports are made of: paragraphs, labelled notes, places, tables of turns and backtraces.

use crate::report::text::{self, inline, shown};
use crate::report::{Frame, Turn};
use annotate_snippets::{Group, Level, Renderer};

/// A message, an output or a backtrace is cut after this many lines, so that a finding fits a screen. `replay` shows all.
pub(super) const MOST_LINES: usize = 12;

pub fn paragraphs(notes: &[String]) -> String {
    notes.iter().map(|note| paragraph(Group::with_title(Level::NOTE.secondary_title(shown(note))))).collect()
}

/// A warning on a line of its own.
pub fn warning(words: &str) -> String {
    paragraph(Group::with_title(Level::WARNING.secondary_title(shown(words)))).trim_end().to_owned() + "\n"
}

pub(crate) fn paragraph(group: Group) -> String {
    Renderer::styled().render(&[group]) + "\n\n"
}

pub(crate) fn with<'a>(group: Group<'a>, name: &'a str, words: &str) -> Group<'a> {
    group.element(Level::NOTE.with_name(name).message(shown(words)))
}

pub(super) fn first_lines(text: &str) -> String {
    let mut lines: Vec<_> = text.lines().take(MOST_LINES + 1).map(|line| text::cut(line, 400)).collect();
    if let Some(extra) = lines.get_mut(MOST_LINES) {
        *extra = "...".to_owned();
    }
    lines.join("\n")
}

pub(super) fn place(frame: &Frame) -> Option<String> {
    let column = frame.column.map(|column| format!(":{column}")).unwrap_or_default();
    Some(format!("{}:{}{column}", frame.file.as_ref()?, frame.line?))
}

pub(super) fn whereabouts(frame: &Frame) -> String {
    match (place(frame), &frame.function) {
        (Some(place), _) => format!("at {place}"),
        (None, Some(function)) => format!("in `{function}`"),
        (None, None) => "outside the user's code".to_owned(),
    }
}

/// A table of who did what, and where.
pub(super) fn with_turns<'a>(group: Group<'a>, name: &'a str, turns: &[Turn]) -> Group<'a> {
    let places: Vec<_> =
        turns.iter().map(|it| place(&it.frame).or(it.frame.function.clone()).unwrap_or_default()).collect();
    let who = turns.iter().map(|turn| inline(&turn.who()).chars().count()).max().unwrap_or(0);
    let at = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
    let rows = turns.iter().zip(places).map(|(turn, place)| {
        let wait =
            turn.waits_for.as_ref().map(|it| format!(", waiting for {}", inline(it))).unwrap_or_default();
        format!("{:who$}  {place:at$}  {}{wait}", inline(&turn.who()), turn.action)
    });
    if turns.is_empty() {
        group
    } else {
        with(group, name, &first_lines(&rows.collect::<Vec<_>>().join("\n")))
    }
}

/// The frames up to the outermost one in the user's code. Repeats of a frame are folded into one line.
pub(super) fn with_backtrace<'a>(group: Group<'a>, stack: &[Frame]) -> Group<'a> {
    let end = stack.iter().rposition(|frame| frame.own).map_or(stack.len(), |outermost| outermost + 1);
    let start = stack.iter().position(|frame| frame.own).unwrap_or(0).saturating_sub(3);
    let named = stack[start..end].chunk_by(|a, b| a.function == b.function).filter_map(|same| {
        let at = place(&same[0]).map(|place| format!(" at {place}")).unwrap_or_default();
        let times = if same.len() > 1 { format!(" ({} times)", same.len()) } else { String::new() };
        Some(format!("{}{at}{times}", same[0].function.as_ref()?))
    });
    let lines: Vec<_> = named.collect();
    if lines.is_empty() { group } else { with(group, "backtrace", &first_lines(&lines.join("\n"))) }
}
