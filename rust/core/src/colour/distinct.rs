//! Groups equal hashes.

use super::hash::Hash;
use crate::simd::prefetch;
use crate::{Buffer, Job, Result};

/// Numbers the distinct hashes that it is shown, in order of first sight.
pub(super) struct Distinct {
    /// Open addressing: a number plus one, or 0 for a free slot.
    slots: Buffer<u32>,
    mask: usize,
    keys: Buffer<Hash>,
    count: usize,
}

impl Distinct {
    pub fn new(job: &Job) -> Self {
        Self { slots: Buffer::empty(job), mask: 0, keys: Buffer::empty(job), count: 0 }
    }

    /// Starts again, with room for `most` distinct hashes.
    pub fn clear(&mut self, most: usize) -> Result<()> {
        let size = (2 * most).next_power_of_two().max(256);
        self.slots.make_room(size)?;
        self.keys.make_room(most)?;
        self.slots[..size].fill(0);
        (self.mask, self.count) = (size - 1, 0);
        Ok(())
    }

    /// Starts to fetch the slot that `number(key)` will read.
    #[inline(always)]
    pub fn expect(&self, key: Hash) {
        prefetch(&self.slots, key.0[0] as usize & self.mask);
    }

    #[inline(always)]
    pub fn number(&mut self, key: Hash) -> usize {
        let mut at = key.0[0] as usize;
        loop {
            let slot = &mut self.slots[at & self.mask];
            match (*slot as usize).checked_sub(1) {
                Some(number) if self.keys[number] == key => return number,
                Some(_) => at = at.wrapping_add(1),
                None => {
                    self.keys[self.count] = key;
                    self.count += 1;
                    *slot = self.count as u32;
                    return self.count - 1;
                }
            }
        }
    }

    pub fn keys(&self) -> &[Hash] {
        &self.keys[..self.count]
    }
}
