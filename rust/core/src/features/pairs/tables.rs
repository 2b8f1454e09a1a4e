//! A pair's row.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Buffer, Job, Result};

/// One pair's three tables, and the distance between its ends.
pub(super) struct Tables {
    cells: Buffer<[f64; 3]>,
    side: usize,
    pub distance: usize,
}

impl Tables {
    pub fn new(side: usize, job: &Job) -> Result<Self> {
        Ok(Self { cells: Buffer::zeroed(side * side, job)?, side, distance: 0 })
    }

    #[inline]
    pub fn cell(&mut self, from_anchor: usize, from_partner: usize) -> &mut [f64; 3] {
        &mut self.cells[(from_anchor - 1) * self.side + from_partner - 1]
    }

    pub fn clear(&mut self) {
        self.cells.fill([0.0; 3]);
        self.distance = 2 * self.side - 1;
    }

    /// Puts the anchor second if `flipped`.
    pub fn write(&self, row: &[AtomicU64], flipped: bool, symmetric: bool) {
        let (side, cells) = (self.side, &*self.cells);
        for (table, out) in row.chunks_exact(side * side).enumerate() {
            for (i, out) in out.chunks_exact(side).enumerate() {
                for (j, out) in out.iter().enumerate() {
                    let (own, mirrored) = (cells[i * side + j][table], cells[j * side + i][table]);
                    let takes_mirrored = if symmetric { (mirrored < own) == (i < j) } else { flipped };
                    out.store(if takes_mirrored { mirrored } else { own }.to_bits(), Relaxed);
                }
            }
        }
        row[3 * side * side].store((self.distance as f64).to_bits(), Relaxed);
    }
}
