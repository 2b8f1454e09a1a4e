//! Copies rows of neighbours end to end, so that one long loop can visit them.
//!
//! A loop for each row mispredicts its exit about once a row, which on sparse graphs costs more than the
//! visit. Copying a fixed window and advancing by the true length needs no such branch.

use std::ops::Range;

use crate::Graph;
use crate::graph::ROW_PADDING;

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

    /// The origins and targets. Each target is an entry of the graph's rows.
    #[inline(always)]
    pub fn batch(&self) -> (&[u32], &[u32]) {
        (&self.origins[..self.len], &self.targets[..self.len])
    }
}
