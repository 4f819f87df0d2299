//! Writes a harness's sequences as `#[test]` functions in Rust.
//!
//! A test calls the harness's own functions, so it compiles inside the harness's module or beside it.

use crate::engine::Effect;
use crate::engine::explore::{Discovered, Discovery, Regression};
use crate::report::text::inline;
use crate::wasm::TakenStep;
use ndwasm_guest::wire::Value;
use ndwasm_guest::wire::script::{Action, Breach, Description, Role, Step};
use std::collections::BTreeSet;

/// ndwasm replaces a file of tests only if it starts with this.
pub const HEADER: &str = "// Written by `ndwasm explore`.";
/// A flaky sequence is run this many more times by its test, unless it sleeps. One that differs every other time
/// then passes by luck about once in a million.
const REPEATS: usize = 20;

pub struct Writer<'a> {
    /// The harness's test name, which is also its module's path.
    pub harness: &'a str,
    pub description: &'a Description,
}

impl Writer<'_> {
    fn action(&self, step: &Step) -> Option<&Action> {
        self.description.actions.get(step.action)
    }

    /// A variable's name that hides no action.
    fn local(&self, name: &str) -> String {
        let is_taken = self.description.actions.iter().any(|action| action.name == name);
        if is_taken { self.local(&format!("{name}_")) } else { name.to_owned() }
    }

    fn call(&self, step: &Step) -> String {
        if self.description.is_sleep(step) {
            let millis = step.args.first().unwrap_or(&0);
            return format!("std::thread::sleep(std::time::Duration::from_millis({millis}))");
        }
        self.description.line(step, false)
    }

    fn reference_call(&self, step: &Step) -> Option<String> {
        let path = self.action(step)?.reference.as_ref()?;
        Some(format!("{path}({})", self.description.arguments(step, Description::model_slot)))
    }

    /// A call's result in words, without what is not compared.
    fn shown(&self, step: &Step) -> String {
        match self.action(step).and_then(|action| action.veil.as_deref()) {
            Some("") => format!("shown(&Opaque({}))", self.call(step)),
            veil => format!("shown(&{}{})", self.call(step), veil.unwrap_or_default()),
        }
    }

    fn statements(&self, taken: &[TakenStep], with_reference: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for TakenStep { step, is_stored } in taken {
            let makes = self.action(step).and_then(|action| action.makes.as_ref()).filter(|_| *is_stored);
            let slot = |name: fn(&Description, usize, u64) -> String| {
                makes.map(|(pool, _)| name(self.description, *pool, step.slot as u64))
            };
            let statement = |slot: Option<String>, call| match slot.zip(makes) {
                Some((slot, (_, unwrap))) => format!("let mut {slot} = {call}{unwrap};"),
                None => format!("{call};"),
            };
            // The reference goes first, since the other may replace a slot that both read.
            let twin =
                slot(Description::model_slot).filter(|twin| Some(twin) != slot(Description::slot).as_ref());
            lines.extend(
                self.reference_call(step).filter(|_| with_reference).map(|call| statement(twin, call)),
            );
            lines.push(statement(slot(Description::slot), self.call(step)));
        }
        lines
    }

    /// The names of the compared slots that these steps fill.
    fn slots(&self, taken: &[TakenStep]) -> BTreeSet<String> {
        let slot = |TakenStep { step, .. }: &TakenStep| {
            let (pool, _) = self.action(step)?.makes.as_ref()?;
            (self.description.pools[*pool].role == Role::Compared)
                .then(|| self.description.slot(*pool, step.slot as u64))
        };
        taken.iter().filter(|taken| taken.is_stored).filter_map(slot).collect()
    }

    /// All those slots in words. serde takes no tuple of more than 16, so the rest nest.
    fn state(&self, taken: &[TakenStep]) -> String {
        let slots = Vec::from_iter(self.slots(taken).into_iter().map(|slot| format!("&{slot}")));
        let tuple = |parts: &[String]| {
            if let [one] = parts { one.clone() } else { format!("&({})", parts.join(", ")) }
        };
        format!("shown({})", tuple(&Vec::from_iter(slots.chunks(16).map(tuple))))
    }

    fn test(&self, name: &str, body: &[String]) -> String {
        let module = self.harness.rsplit("::").next().unwrap_or_default();
        let helpers = ["observe", "shown", "Opaque"].into_iter();
        let helpers = helpers.filter(|it| body.iter().any(|line| line.contains(&format!("{it}("))));
        let helpers = match &Vec::from_iter(helpers)[..] {
            [] => None,
            [one] => Some(format!("use ndwasm_guest::{one};")),
            all => Some(format!("use ndwasm_guest::{{{}}};", all.join(", "))),
        };
        let uses = [Some(format!("use crate::{}::*;", self.harness)), helpers];
        let lines: String =
            uses.iter().flatten().chain(body).map(|line| format!("    {}\n", inline(line))).collect();
        format!("#[test]\n#[allow(unused)]\nfn {}() {{\n{lines}}}\n", inline(&format!("{module}_{name}")))
    }

    /// A test that fails, or is flaky, until the bug is fixed. `None` where the harness itself is at fault.
    pub fn discovery(&self, discovery: &Discovery, number: usize) -> Option<String> {
        let name = &self.description.actions.get(discovery.culprit?)?.name;
        let body = match &discovery.effect {
            Discovered::Flaky(cause) if matches!(cause.effect, Effect::Differs(_)) => {
                self.repeated(&discovery.played.taken)?
            }
            _ => self.failing(discovery)?,
        };
        Some(self.test(&format!("{}_{number}", name.trim_start_matches("r#")), &body))
    }

    /// Runs the steps several times, and compares the last result and all pools.
    fn repeated(&self, taken: &[TakenStep]) -> Option<Vec<String>> {
        let (last, before) = taken.split_last()?;
        let mut run = self.statements(if last.is_stored { taken } else { before }, false);
        run.push(if last.is_stored {
            self.state(taken)
        } else {
            format!("({}, {})", self.shown(&last.step), self.state(taken))
        });
        let [first, closure] = ["first", "run"].map(|name| self.local(name));
        let sleeps = taken.iter().any(|taken| self.description.is_sleep(&taken.step));
        let end = [
            "};".to_owned(),
            format!("let {first} = {closure}();"),
            format!("observe(\"first\", &{first});"),
            format!(
                "(0..{}).for_each(|_| assert_eq!({closure}(), {first}));",
                if sleeps { 1 } else { REPEATS }
            ),
        ];
        Some(
            [format!("let {closure} = || {{")]
                .into_iter()
                .chain(run.iter().map(|line| format!("    {line}")))
                .chain(end)
                .collect(),
        )
    }

    fn failing(&self, discovery: &Discovery) -> Option<Vec<String>> {
        let played = &discovery.played;
        let ((TakenStep { step, .. }, before), all) = (played.taken.split_last()?, &played.taken[..]);
        let (action, call, shown, state) =
            (self.action(step)?, self.call(step), self.shown(step), self.state(before));
        let [first, pools] = ["first", "pools"].map(|name| self.local(name));
        let again = [format!("assert_eq!({shown}, {first});"), format!("assert_eq!({state}, {pools});")];
        let (first, pools) = (format!("let {first} = {shown};"), format!("let {pools} = {state};"));
        let (steps, end) = match &played.breach {
            Some(Breach::Failure) => (before, [[pools, first], again].concat()),
            Some(Breach::Idempotence) => (before, [[first, pools], again].concat()),
            Some(Breach::UnexpectedError) => {
                let pattern = action.expected.as_ref()?;
                (
                    before,
                    vec![format!(
                        "assert!({call}.as_ref().err().map_or(true, |error| matches!(error, {pattern})));"
                    )],
                )
            }
            Some(Breach::Reference) => {
                let has_twin =
                    action.makes.as_ref().is_some_and(|(pool, _)| self.description.pools[*pool].has_model);
                let ok = if action.can_err { ".ok()" } else { "" };
                let side = |call| {
                    if has_twin { format!("{call}{ok}.is_some()") } else { format!("shown(&{call}{ok})") }
                };
                (before, vec![format!("assert_eq!({}, {});", side(call), side(self.reference_call(step)?))])
            }
            Some(Breach::Constant) => {
                let slot = self.description.slot(action.makes.as_ref()?.0, step.slot as u64);
                (all, vec![format!("assert_ne!(shown(&{slot}), {:?});", discovery.constant.as_ref()?)])
            }
            Some(Breach::Unserialisable | Breach::NoAction) => return None,
            None if played.guarding.is_some() => return None,
            Some(Breach::Property) | None => {
                (all, Vec::from_iter(played.checking.as_ref().and_then(|it| self.property(it))))
            }
        };
        Some([self.statements(steps, played.breach == Some(Breach::Reference)), end].concat())
    }

    fn property(&self, (index, slots): &(usize, Vec<u64>)) -> Option<String> {
        let property = self.description.properties.get(*index)?;
        let args = property
            .pools
            .iter()
            .zip(slots)
            .map(|(pool, slot)| format!("&{}", self.description.slot(*pool, *slot)));
        let call = format!("{}({})", property.name, Vec::from_iter(args).join(", "));
        Some(if property.asserts { format!("{call};") } else { format!("assert!({call});") })
    }

    /// A test that asserts each result that is compared, and the pools at the end.
    pub fn regression(&self, Regression { taken, observed }: &Regression, number: usize) -> String {
        let value = |step: usize, name: &str| {
            let observed = observed.iter().rfind(|it| it.step == step && *it.name == *name)?;
            Some(Value::read(observed.value.as_ref()?).to_string())
        };
        let asserted = |shown: String, value: String| format!("assert_eq!({shown}, {value:?});");
        let mut body = Vec::new();
        for (index, one) in taken.iter().enumerate() {
            let action =
                self.action(&one.step).filter(|action| !one.is_stored && action.veil.as_deref() != Some(""));
            match action.and_then(|action| value(index + 1, &action.name)).filter(|value| value != "()") {
                Some(value) => body.push(asserted(self.shown(&one.step), value)),
                None => body.extend(self.statements(std::slice::from_ref(one), false)),
            }
        }
        let ends = self
            .slots(taken)
            .into_iter()
            .filter_map(|slot| Some(asserted(format!("shown(&{slot})"), value(taken.len(), &slot)?)));
        self.test(&format!("regression_{number}"), &[body, ends.collect()].concat())
    }
}
