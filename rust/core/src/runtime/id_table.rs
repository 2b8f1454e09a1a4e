//! The one hash table. It holds only numbers; its user keeps the keys that they stand for.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{map_slices, part_count};
use crate::simd::prefetch;
use crate::{Buffer, Job, Result};

pub(crate) struct IdTable {
    /// Open addressing: an id plus one, or 0 for a free slot.
    slots: Buffer<u32>,
    mask: usize,
}

impl IdTable {
    pub fn new(job: &Job) -> Self {
        Self { slots: Buffer::empty(job), mask: 0 }
    }

    /// Empties the table, and makes room for `most` ids.
    pub fn clear(&mut self, most: usize) -> Result<()> {
        self.mask = (2 * most).next_power_of_two().max(256) - 1;
        self.slots.make_room(self.mask + 1)?;
        self.slots[..=self.mask].fill(0);
        Ok(())
    }

    /// Like [`clear`](Self::clear), for a table that several threads then fill at once.
    pub fn cleared_for_sharing(&mut self, most: usize, job: &Job) -> Result<SharedIdTable<'_>> {
        self.mask = (2 * most).next_power_of_two() - 1;
        self.slots.make_room(self.mask + 1)?;
        map_slices(
            job,
            "clearing a table",
            &mut self.slots[..=self.mask],
            part_count(job, most),
            |_, slots| {
                slots.fill(0);
                Ok(())
            },
        )?;
        Ok(SharedIdTable(&self.slots.as_atomic()[..=self.mask]))
    }

    /// Starts to fetch the slot of `hash`.
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.slots, hash as usize & self.mask);
    }

    /// The id under `hash` whose key `matches`. If there is none, enters `new_id`.
    #[inline(always)]
    pub fn find_or_insert(
        &mut self,
        hash: u64,
        new_id: usize,
        mut matches: impl FnMut(usize) -> bool,
    ) -> Option<usize> {
        let mut at = hash as usize;
        loop {
            let slot = &mut self.slots[at & self.mask];
            match (*slot as usize).checked_sub(1) {
                Some(id) if matches(id) => return Some(id),
                Some(_) => at = at.wrapping_add(1),
                None => {
                    *slot = new_id as u32 + 1;
                    return None;
                }
            }
        }
    }
}

/// An [`IdTable`] with the same two operations for several threads. The keys must all be written beforehand.
pub(crate) struct SharedIdTable<'a>(&'a [AtomicU32]);

impl SharedIdTable<'_> {
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(self.0, hash as usize & (self.0.len() - 1));
    }

    #[inline(always)]
    pub fn find_or_insert(&self, hash: u64, new_id: usize, matches: impl Fn(usize) -> bool) -> Option<usize> {
        let mut at = hash as usize;
        loop {
            let claim = |taken| (taken == 0).then_some(new_id as u32 + 1);
            let id =
                self.0[at & (self.0.len() - 1)].fetch_update(Relaxed, Relaxed, claim).err()? as usize - 1;
            if matches(id) {
                return Some(id);
            }
            at = at.wrapping_add(1);
        }
    }
}
