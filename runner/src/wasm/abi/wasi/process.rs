//! Arguments, variables and random bytes.

use super::Result;
use crate::wasm::exec::state::{Machine, Within};
use ndwasm_model::Factor;
use ndwasm_model::factors::hash;
use wiggle::{GuestError, GuestMemory, GuestPtr};

/// How many strings there are, and how many bytes they take with their zeros.
pub fn sizes(strings: &[String]) -> Result<(u32, u32)> {
    let bytes: usize = strings.iter().map(|string| string.len() + 1).sum();
    Ok((strings.len().try_into()?, bytes.try_into()?))
}

pub fn write_strings(
    memory: &mut GuestMemory,
    strings: &[String],
    list: GuestPtr<GuestPtr<u8>>,
    mut text: GuestPtr<u8>,
) -> Result<()> {
    for (string, index) in strings.iter().zip(0..) {
        let len = string.len().try_into()?;
        memory.write(list.add(index)?, text)?;
        memory.copy_from_slice(string.as_bytes(), text.as_array(len))?;
        memory.write(text.add(len)?, 0)?;
        text = text.add(len + 1)?;
    }
    Ok(())
}

impl Machine {
    /// Go's runtime takes them all before the program has asked for any.
    pub fn variables(&mut self) -> &[String] {
        if self.go.is_some() {
            self.not_by_test(|machine| {
                _ = machine.environment.initial(&machine.setting, &mut machine.oracle)
            });
        }
        self.environment.initial(&self.setting, &mut self.oracle)
    }

    /// Fills `bytes` from the random source, or from what stands for it where the guest is.
    pub fn draw(&mut self, bytes: &mut [u8]) {
        self.work.bytes += bytes.len() as u64;
        match self.within.last() {
            _ if self.go.as_mut().is_some_and(|go| go.takes_seed()) => hash::keys(&mut self.oracle, bytes),
            Some(Within::Fixed) => bytes.fill(hash::BASELINE_BYTE),
            Some(Within::SharedSeed) => _ = hash::shared_seed(&mut self.oracle, bytes),
            Some(Within::Seeding(Factor::Hash)) => hash::keys(&mut self.oracle, bytes),
            _ => self.entropy.draw(&mut self.oracle, bytes),
        }
    }

    pub fn random(
        &mut self,
        memory: &mut GuestMemory,
        buffer: GuestPtr<[u8]>,
    ) -> std::result::Result<(), GuestError> {
        if let Some(bytes) = memory.as_slice_mut(buffer)? {
            self.draw(bytes);
        } else {
            let mut bytes = memory.to_vec(buffer)?;
            self.draw(&mut bytes);
            memory.copy_from_slice(&bytes, buffer)?;
        }
        Ok(())
    }
}
