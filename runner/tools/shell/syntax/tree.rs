//! A parsed script.

use std::rc::Rc;

/// A place in [`Unit::nodes`].
pub type NodeId = usize;

/// One line of a script, with the further lines that its commands take. Parsing the same text gives the same ids, so a
/// subshell can be told a command by that text and a number.
#[derive(Default)]
pub struct Unit {
    pub text: String,
    pub first_line: usize,
    pub nodes: Vec<Node>,
    /// The bodies of its here-documents.
    pub documents: Vec<Word>,
}

/// One command of a unit.
#[derive(Clone)]
pub struct Code {
    pub unit: Rc<Unit>,
    pub id: NodeId,
}

impl Code {
    pub fn node(&self) -> &Node {
        &self.unit.nodes[self.id]
    }

    /// Another command of the same unit.
    pub fn at(&self, id: NodeId) -> Code {
        Code { unit: Rc::clone(&self.unit), id }
    }
}

pub enum Node {
    Simple(Simple),
    Pipeline(Vec<NodeId>),
    Not(NodeId),
    And(NodeId, NodeId),
    Or(NodeId, NodeId),
    Sequence(Vec<NodeId>),
    Background(NodeId),
    Subshell(NodeId),
    Redirected {
        line: usize,
        body: NodeId,
        redirections: Vec<Redirection>,
    },
    If {
        condition: NodeId,
        then: NodeId,
        otherwise: Option<NodeId>,
    },
    Loop {
        is_until: bool,
        condition: NodeId,
        body: NodeId,
    },
    /// With no words it goes through the arguments.
    For {
        name: String,
        words: Option<Vec<Word>>,
        body: NodeId,
    },
    Case {
        word: Word,
        arms: Vec<Arm>,
    },
    Function {
        name: String,
        body: NodeId,
    },
}

#[derive(Default)]
pub struct Simple {
    pub line: usize,
    pub assignments: Vec<(String, Word)>,
    pub words: Vec<Word>,
    pub redirections: Vec<Redirection>,
}

pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: NodeId,
}

pub struct Redirection {
    pub fd: i32,
    pub target: Target,
}

pub enum Target {
    File(Opening, Word),
    /// Another descriptor, or `-` to close it.
    Duplicate(Word),
    /// A place in [`Unit::documents`].
    Document(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    Read,
    Write,
    /// `>|`, which `set -C` does not stop.
    Overwrite,
    Append,
    ReadWrite,
}

pub type Word = Vec<Part>;

pub enum Part {
    Bare(String),
    Quoted(String),
    DoubleQuoted(Word),
    /// `~`.
    Home,
    Parameter {
        name: String,
        operation: Operation,
    },
    Command(NodeId),
    Arithmetic(Word),
    /// The value in `export NAME=value` and the like, which stays one field.
    Assigned(Word),
}

pub enum Operation {
    Value,
    Length,
    /// With a colon, an empty value counts as none.
    Fallback {
        kind: Fallback,
        has_colon: bool,
        word: Word,
    },
    Trim {
        is_suffix: bool,
        is_longest: bool,
        pattern: Word,
    },
}

#[derive(Clone, Copy)]
pub enum Fallback {
    /// `-`
    Default,
    /// `=`
    Assign,
    /// `?`
    Error,
    /// `+`
    Alternative,
}
