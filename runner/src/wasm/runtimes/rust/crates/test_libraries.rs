//! What ndwasm knows of the libraries that tests are written with. `tests/guests/frameworks` has the real crates.

use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::hook::{ANY, Hooks, function};
use crate::wasm::instrument::writer::Writer;
use crate::wasm::module::source::names;
use crate::wasm::module::source::symbols::Frame;
use crate::wasm::runtime::SiteWords;
use ndwasm_kernel::Capability;
use ndwasm_model::Factor;

/// Crates that draw a test's inputs at random.
const PROPERTY_TESTERS: &[&str] = &["arbtest", "bolero", "bolero_engine", "proptest", "quickcheck"];

const OTHER_INPUTS: SiteWords = SiteWords {
    label: Some("the property test draws other inputs"),
    advice: "the input is to blame, and the property does not hold for it: mend the code or narrow what is \
             generated, and keep that input as a test of its own",
};

/// insta tries `rustfmt` only to print a failed assertion prettily. Were that noted as a refusal, it would excuse the
/// failure, and a wrong snapshot would be `unsupported`.
pub fn hooks(hooks: &mut Hooks) {
    let has_refused =
        hooks.host("has_refused", |call: &mut HostCall| Ok(u32::from(call.os.kernel.refused.is_some())));
    let forget = hooks.host("forget_rustfmt", |call: &mut HostCall, had_refused: u32| {
        let is_rustfmt = |it: &mut Capability| matches!(it, Capability::Program(name) if name == "rustfmt");
        call.os.kernel.refused.take_if(|refused| had_refused == 0 && is_rustfmt(refused));
        Ok(())
    });
    let wrapper = move |w: &mut Writer| {
        let [had_refused] = w.locals();
        w.host(has_refused).set(had_refused).forward_then(|w| _ = w.get(had_refused).host(forget));
    };
    hooks.add("insta's formatter", wrapper).on(function("insta::utils::format_rust_expression", ANY));
}

/// The words for a draw that a property tester makes. One that the property itself makes has the tester further out.
pub fn describe_site(factor: Factor, stack: &[Frame]) -> Option<SiteWords> {
    let is_testers = |frame: &Frame| {
        let path = names::path(frame.function.as_deref().unwrap_or_default());
        path.split_once("::").is_some_and(|(library, _)| PROPERTY_TESTERS.contains(&library))
    };
    let mut inner = stack.iter().take_while(|frame| !frame.own);
    (factor == Factor::Random && inner.any(is_testers)).then_some(OTHER_INPUTS)
}
