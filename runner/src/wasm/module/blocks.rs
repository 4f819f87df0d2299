//! The stretches of the user's code that run whole or not at all, with their source lines.

use super::parsed::ParsedModule;
use super::source::symbols::{Place, Symbols};
use ndwasm_kernel::trace::event::CodeAddress;
use std::collections::BTreeMap;
use wasmparser::Operator;

/// For the start of each block that has some of the user's code, those lines in the order of its code.
pub type Blocks = BTreeMap<CodeAddress, Vec<Place>>;

/// A call ends a block too, since it may not return.
fn ends_block(operator: &Operator) -> bool {
    use Operator::{Br, BrIf, BrTable, Call, CallIndirect, Else, End, If, Loop, Return, Unreachable};
    matches!(
        operator,
        Loop { .. }
            | If { .. }
            | Else
            | End
            | Br { .. }
            | BrIf { .. }
            | BrTable { .. }
            | Return
            | Unreachable
            | Call { .. }
            | CallIndirect { .. }
    )
}

pub fn blocks(parsed: &ParsedModule, symbols: &Symbols) -> Blocks {
    let rows = symbols.own_lines();
    let mut blocks = Blocks::new();
    for body in &parsed.bodies {
        let address = |offset: usize| (offset - parsed.code_start) as u32;
        let first = rows.partition_point(|(range, _)| range.end <= address(body.range().start));
        let count = rows[first..].partition_point(|(range, _)| range.start < address(body.range().end));
        let (mut rows, Ok(operators)) = (&rows[first..first + count], body.get_operators_reader()) else {
            continue;
        };
        let mut start = None;
        for (operator, offset) in operators.into_iter_with_offsets().map_while(Result::ok) {
            let (at, block) = (address(offset), *start.get_or_insert(CodeAddress::new(address(offset))));
            rows = &rows[rows.iter().take_while(|(range, _)| range.end <= at).count()..];
            let Some((range, place)) = rows.first() else { break };
            // `block`, `loop` and `end` do nothing, and carry the line of whatever came before them.
            if range.contains(&at)
                && !matches!(operator, Operator::End | Operator::Block { .. } | Operator::Loop { .. })
            {
                let lines = blocks.entry(block).or_default();
                lines.extend(
                    (lines.last().is_none_or(|last| (last.line, &last.path) != (place.line, &place.path)))
                        .then(|| place.clone()),
                );
            }
            start = start.filter(|_| !ends_block(&operator));
        }
    }
    blocks
}
