//! The grammar of commands, from lists down to simple ones.

use super::input::Input;
use super::parser::Parser;
use super::tree::{Arm, Code, Node, NodeId, Part, Simple, Unit, Word};
use super::words::{assignment, plain};
use crate::shell::dialect::Dialect;
use crate::shell::variables::is_name;
use std::rc::Rc;

const CLOSING_KEYWORDS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// The commands whose arguments are expanded like assignments.
const DECLARATIONS: [&str; 3] = ["export", "readonly", "local"];

/// The commands of the next line that has any. `None` at the end of the script.
pub fn parse_next(input: &mut Input, dialect: Dialect) -> Option<Code> {
    let mut parser = Parser { input, dialect, unit: Unit::default(), awaited: Vec::new() };
    parser.skip_newlines();
    parser.upcoming()?;
    let (start, first_line, mut commands) = (parser.input.position(), parser.input.line, Vec::new());
    while !parser.takes_newline() && parser.upcoming().is_some() {
        commands.push(parser.terminated());
    }
    let id = parser.add(Node::Sequence(commands));
    Some(Code { unit: Rc::new(Unit { text: parser.input.text_since(start), first_line, ..parser.unit }), id })
}

impl Parser<'_> {
    fn is_at_list_end(&mut self) -> bool {
        self.upcoming().is_none_or(|it| it == ')')
            || self.is_at(";;")
            || CLOSING_KEYWORDS.iter().any(|it| self.is_at_keyword(it))
    }

    /// Any number of commands, on any number of lines.
    pub fn list(&mut self) -> NodeId {
        let mut commands = Vec::new();
        self.skip_newlines();
        while !self.is_at_list_end() {
            commands.push(self.terminated());
            self.skip_newlines();
        }
        self.add(Node::Sequence(commands))
    }

    /// At least one command.
    fn filled_list(&mut self) -> NodeId {
        self.skip_newlines();
        if self.is_at_list_end() { self.refuse() } else { self.list() }
    }

    fn list_before(&mut self, keyword: &str) -> NodeId {
        let list = self.filled_list();
        self.require_keyword(keyword);
        list
    }

    /// A command with the `&` or `;` after it.
    fn terminated(&mut self) -> NodeId {
        let command = self.and_or();
        if self.is_at("&>") {
            self.refuse_unless_dash();
        }
        if self.takes("&") {
            return self.add(Node::Background(command));
        }
        if self.is_at_list_end() || self.is_at("\n") || self.takes(";") { command } else { self.refuse() }
    }

    fn and_or(&mut self) -> NodeId {
        let mut left = self.pipeline();
        while let Some(operator) = ["&&", "||"].into_iter().find(|it| self.takes(it)) {
            self.skip_newlines();
            let right = self.pipeline();
            left = self.add(if operator == "&&" { Node::And(left, right) } else { Node::Or(left, right) });
        }
        left
    }

    fn pipeline(&mut self) -> NodeId {
        let (is_negated, mut commands) = (self.takes_keyword("!"), vec![self.command()]);
        while !self.is_at("||") && self.takes("|") {
            self.skip_newlines();
            commands.push(self.command());
        }
        let pipeline = if let [only] = commands[..] { only } else { self.add(Node::Pipeline(commands)) };
        if is_negated { self.add(Node::Not(pipeline)) } else { pipeline }
    }

    fn command(&mut self) -> NodeId {
        if self.is_at_list_end() || self.is_at_keyword("!") {
            self.refuse();
        }
        if self.is_at("((") {
            self.refuse_unless_dash();
        }
        let line = self.input.line;
        let Some(body) = self.compound() else { return self.simple() };
        let redirections = Vec::from_iter(std::iter::from_fn(|| self.redirection()));
        if redirections.is_empty() {
            return body;
        }
        // A subshell makes its own redirections, so the shell does not hold them open meanwhile.
        match self.unit.nodes[body] {
            Node::Subshell(body) => {
                let redirected = self.add(Node::Redirected { line, body, redirections });
                self.add(Node::Subshell(redirected))
            }
            _ => self.add(Node::Redirected { line, body, redirections }),
        }
    }

    fn compound(&mut self) -> Option<NodeId> {
        if self.takes("(") {
            let body = self.filled_list();
            self.require(")");
            return Some(self.add(Node::Subshell(body)));
        }
        let node = match ["{", "if", "while", "until", "for", "case"]
            .into_iter()
            .find(|it| self.takes_keyword(it))?
        {
            "{" => return Some(self.list_before("}")),
            "if" => self.branches(),
            "for" => self.for_loop(),
            "case" => self.case(),
            keyword => Node::Loop {
                is_until: keyword == "until",
                condition: self.list_before("do"),
                body: self.list_before("done"),
            },
        };
        Some(self.add(node))
    }

    /// What follows `if` or `elif`.
    fn branches(&mut self) -> Node {
        let (condition, then) = (self.list_before("then"), self.filled_list());
        let otherwise = if self.takes_keyword("elif") {
            let rest = self.branches();
            Some(self.add(rest))
        } else if self.takes_keyword("else") {
            Some(self.list_before("fi"))
        } else {
            self.require_keyword("fi");
            None
        };
        Node::If { condition, then, otherwise }
    }

    fn name_of(&self, word: &Word) -> String {
        plain(word).filter(|it| is_name(it)).map_or_else(|| self.refuse(), str::to_owned)
    }

    fn for_loop(&mut self) -> Node {
        let name = self.required_word();
        self.skip_newlines();
        let words = self.takes_keyword("in").then(|| std::iter::from_fn(|| self.word()).collect());
        self.takes(";");
        self.skip_newlines();
        self.require_keyword("do");
        Node::For { name: self.name_of(&name), words, body: self.list_before("done") }
    }

    fn case(&mut self) -> Node {
        let (word, mut arms) = (self.required_word(), Vec::new());
        self.skip_newlines();
        self.require_keyword("in");
        self.skip_newlines();
        while !self.takes_keyword("esac") {
            self.takes("(");
            let mut patterns = vec![self.required_word()];
            while self.takes("|") {
                patterns.push(self.required_word());
            }
            self.require(")");
            arms.push(Arm { patterns, body: self.list() });
            if !self.is_at_keyword("esac") {
                self.require(";;");
            }
            self.skip_newlines();
        }
        Node::Case { word, arms }
    }

    fn simple(&mut self) -> NodeId {
        let (start, mut simple) =
            (self.input.position(), Simple { line: self.input.line, ..Simple::default() });
        loop {
            if let Some(redirection) = self.redirection() {
                simple.redirections.push(redirection);
                continue;
            }
            let Some(word) = self.word() else { break };
            let takes_assignments = |first| plain(first).is_some_and(|it| DECLARATIONS.contains(&it));
            match if simple.words.first().is_none_or(takes_assignments) {
                assignment(word)
            } else {
                Err(word)
            } {
                Ok(assignment) if simple.words.is_empty() => simple.assignments.push(assignment),
                Ok((name, value)) => simple.words.push(vec![Part::Quoted(name + "="), Part::Assigned(value)]),
                Err(word) => simple.words.push(word),
            }
        }
        match (&simple.words[..], simple.assignments.len() + simple.redirections.len()) {
            _ if self.input.position() == start => self.refuse(),
            ([name], 0) if self.takes("(") => {
                self.require(")");
                self.skip_newlines();
                let function = Node::Function { name: self.name_of(name), body: self.command() };
                self.add(function)
            }
            _ => self.add(Node::Simple(simple)),
        }
    }
}
