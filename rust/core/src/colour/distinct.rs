//! Groups equal hashes.

use super::hash::Hash;
use crate::runtime::IdTable;
use crate::{Buffer, Job, Result};

/// Numbers the distinct hashes that it is shown, in order of first sight.
pub(super) struct Distinct {
    table: IdTable,
    keys: Buffer<Hash>,
    count: usize,
}

impl Distinct {
    pub fn new(job: &Job) -> Self {
        Self { table: IdTable::new(job), keys: Buffer::empty(job), count: 0 }
    }

    /// Starts again, with room for `most` distinct hashes.
    pub fn clear(&mut self, most: usize) -> Result<()> {
        self.count = 0;
        self.keys.make_room(most)?;
        self.table.clear(most)
    }

    /// Starts to fetch the slot that `number(key)` will read.
    #[inline(always)]
    pub fn expect(&self, key: Hash) {
        self.table.prefetch(key.0[0]);
    }

    #[inline(always)]
    pub fn number(&mut self, key: Hash) -> usize {
        self.table.find_or_insert(key.0[0], self.count, |number| self.keys[number] == key).unwrap_or_else(
            || {
                self.keys[self.count] = key;
                self.count += 1;
                self.count - 1
            },
        )
    }

    pub fn keys(&self) -> &[Hash] {
        &self.keys[..self.count]
    }
}
