//! Copies the body of one function, with the patches of all passes.

use super::instructions::{Patch, Patcher};
use super::memory::access::SpareLocals;
use super::memory::narrow::{Narrowed, Narrower};
use super::memory::operands::Operands;
use super::memory::watch::Watcher;
use crate::wasm::module::error::Problem;
use wasm_encoder::{Encode, Instruction};
use wasmparser::FunctionBody;

/// Where one instruction is: in the copy of its body, and in the original module.
pub struct Anchor {
    pub new: usize,
    pub old: usize,
}

/// Copies one body into `out`, with its patches. `anchors` gets one wherever a copied stretch begins, and at each added
/// call. `first_id` is set if the function is watched.
pub fn copy_body(
    patcher: &Patcher,
    body: &FunctionBody,
    first_id: Option<u32>,
    out: &mut Vec<u8>,
    anchors: &mut Vec<Anchor>,
) -> Result<(), Problem> {
    let Patcher { parsed, plan, indices, function, .. } = *patcher;
    let (bytes, mut operators) = (parsed.bytes, body.get_operators_reader()?);
    let params = parsed.function_type(function).map_or(0, |ty| ty.params().len() as u32);
    let needs_locals = plan.narrows || first_id.is_some();
    let locals = needs_locals.then(|| SpareLocals::declare(body, params, out)).transpose()?;
    let mut operands = needs_locals.then(|| Operands::of(parsed, function, indices.stack_pointer));
    let mut watcher = locals.zip(first_id).map(|(locals, next_id)| Watcher { indices, locals, next_id });
    let narrower = locals.filter(|_| plan.narrows).map(|locals| Narrower {
        indices,
        locals,
        constants: &parsed.constants,
    });
    let mut copied = body.range().start;
    anchors.push(Anchor { new: 0, old: copied });
    if needs_locals {
        copied = operators.original_position();
        anchors.push(Anchor { new: out.len(), old: copied });
    }
    let mut entry = Some(patcher.entry()).filter(|code| !code.is_empty());
    while !operators.eof() {
        let (operator, start) = operators.read_with_offset()?;
        let own = &bytes[start..operators.original_position()];
        let mut patch = patcher.patch(&operator, own, start);
        if let Some(entry) = entry.take() {
            patch.get_or_insert_with(Patch::keeping).before.splice(..0, entry);
        }
        let is_kept = patch.as_ref().is_none_or(|patch| patch.kept);
        let mut replacement = None;
        if let Some(operands) = &mut operands {
            if let Some(report) = watcher.as_mut().and_then(|it| it.before(own, operands)).filter(|_| is_kept)
            {
                patch.get_or_insert_with(Patch::keeping).before.extend(report);
            }
            let narrow = |it: &Narrower| it.narrow(&operator, own, Some(operands));
            if let Some(Narrowed { before, itself, after }) =
                narrower.as_ref().filter(|_| is_kept).and_then(narrow)
            {
                let patch = patch.get_or_insert_with(Patch::keeping);
                patch.before.extend(before);
                patch.after.splice(..0, after);
                replacement = Some(itself);
            }
            operands.follow(&operator, own);
        }
        let own = replacement.as_deref().unwrap_or(own);
        let Some(patch) = patch else { continue };
        out.extend_from_slice(&bytes[copied..start]);
        for (added, own) in [(patch.before, if patch.kept { own } else { &[] }), (patch.after, &[])] {
            for instruction in added {
                anchors.extend(
                    matches!(instruction, Instruction::Call(_))
                        .then_some(Anchor { new: out.len(), old: start }),
                );
                instruction.encode(out);
            }
            anchors.extend((!own.is_empty()).then_some(Anchor { new: out.len(), old: start }));
            out.extend_from_slice(own);
        }
        copied = operators.original_position();
        anchors.push(Anchor { new: out.len(), old: copied });
    }
    out.extend_from_slice(&bytes[copied..body.range().end]);
    Ok(())
}
