//! Copies rows of neighbours end to end, so that one long loop can visit them.
//!
//! A loop for each row mispredicts its exit about once a row, which on sparse graphs costs more than the
//! visit. Copying a fixed window and advancing by the true length needs no such branch.

use std::ops::Range;

use crate::graph::ROW_PADDING as WINDOW;

const FULL: usize = 512;

pub(super) struct Gather {
    targets: [u32; FULL + WINDOW],
    origins: [u32; FULL + WINDOW],
}

impl Gather {
    pub fn new() -> Box<Self> {
        Box::new(Self { targets: [0; FULL + WINDOW], origins: [0; FULL + WINDOW] })
    }

    /// For each `(origin, range)`, lists `padded_rows[range]` beside `origin`; calls `visit(origins, targets)`
    /// on each batch. `state` is lent to both closures in turn.
    #[inline(always)]
    pub fn run<S, E>(
        &mut self,
        padded_rows: &[u32],
        state: &mut S,
        items: Range<usize>,
        row: impl Fn(&S, usize) -> (u32, Range<usize>),
        mut visit: impl FnMut(&mut S, &[u32], &[u32]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut len = 0;
        for item in items {
            let (origin, Range { mut start, end }) = row(state, item);
            loop {
                if len >= FULL {
                    visit(state, &self.origins[..len], &self.targets[..len])?;
                    len = 0;
                }
                self.targets[len..][..WINDOW].copy_from_slice(&padded_rows[start..start + WINDOW]);
                self.origins[len..][..WINDOW].fill(origin);
                len += WINDOW.min(end - start);
                start += WINDOW;
                if start >= end {
                    break;
                }
            }
        }
        visit(state, &self.origins[..len], &self.targets[..len])
    }
}
