//! Copies rows of neighbours end to end, so that one long loop can visit them.
//!
//! A loop for each row mispredicts its exit about once a row, which on sparse graphs costs more than the
//! visit. Copying a fixed window and advancing by the true length needs no such branch.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};

use crate::Graph;
use crate::graph::ROW_PADDING;
use crate::simd::{LANES, Lanes, counting};

const FULL: usize = 512;

pub(super) struct Gather {
    targets: [u32; FULL + ROW_PADDING],
    origins: [u32; FULL + ROW_PADDING],
    len: usize,
    /// What did not fit of the last row, and its origin.
    rest: (u32, Range<usize>),
}

impl Gather {
    pub fn new() -> Box<Self> {
        let empty = [0; FULL + ROW_PADDING];
        Box::new(Self { targets: empty, origins: empty, len: 0, rest: (0, 0..0) })
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Takes the next batch from `rows`: each a position, and a range of the graph's arcs to list beside it.
    /// Returns false once the last has been taken.
    #[inline(always)]
    pub fn fill<const WINDOW: usize>(
        &mut self,
        graph: &Graph,
        mut rows: impl FnMut() -> Option<(u32, Range<usize>)>,
    ) -> bool {
        const { assert!(WINDOW <= ROW_PADDING) };
        let (arcs, mut len) = (graph.padded_rows(), 0);
        let last_window = arcs.len() - WINDOW;
        let (mut origin, Range { mut start, mut end }) = (0, 0..0);
        if self.len >= FULL {
            (origin, Range { start, end }) = std::mem::take(&mut self.rest);
        }
        let more = loop {
            if start >= end {
                let Some(row) = rows() else { break false };
                (origin, Range { start, end }) = row;
            }
            if len >= FULL {
                self.rest = (origin, start..end);
                break true;
            }
            assert!(start <= last_window);
            // SAFETY: the window ends at or before the end of `arcs`.
            self.targets[len..][..WINDOW]
                .copy_from_slice(unsafe { arcs.get_unchecked(start..start + WINDOW) });
            self.origins[len..][..WINDOW].fill(origin);
            len += WINDOW.min(end - start);
            start += WINDOW;
        };
        self.len = len;
        more
    }

    /// Each is a vertex of the graph.
    #[inline(always)]
    pub fn targets(&self) -> &[u32] {
        &self.targets[..self.len]
    }

    /// Each target after its origin.
    #[inline(always)]
    pub fn arcs(&self) -> impl Iterator<Item = (u32, u32)> {
        self.origins.iter().copied().zip(self.targets().iter().copied())
    }

    /// The origins, the targets, and which lanes are no filler. A filler target is a vertex too.
    #[inline(always)]
    pub fn lanes<S: Simd>(&self, simd: S) -> impl Iterator<Item = (u32x8<S>, &Lanes, mask32x8<S>)> {
        let lanes = self.origins.as_chunks().0.iter().zip(self.targets.as_chunks().0);
        let mut left = self.len as i32;
        lanes.take(self.len.div_ceil(LANES)).map(
            #[inline(always)]
            move |(origins, targets)| {
                let real = counting(simd).cast_signed().simd_lt(left);
                left -= LANES as i32;
                (u32x8::load_array_ref(simd, origins), targets, real)
            },
        )
    }
}
