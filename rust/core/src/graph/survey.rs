//! One pass over an edge list that checks its ids and finds which shortcuts it allows.

use std::hash::{BuildHasher, RandomState};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::edges::Reader;
use crate::Result;
use crate::runtime::{even_ranges, map_parts, part_count};
use crate::simd::with_simd;

/// What building a graph found out about its list of edges, which can save reading that again for
/// [`EdgeLabels`](crate::EdgeLabels). Each is false where it is not known.
#[derive(Clone, Copy, Debug, Default)]
pub struct ListFacts {
    /// No edge is a loop.
    pub loopless: bool,
    /// The list is the graph's arcs, in their order.
    pub same_as_rows: bool,
    /// Every edge is listed as often backwards as forwards.
    pub symmetric: bool,
}

pub(super) struct Survey {
    /// The largest id plus one.
    pub id_bound: usize,
    /// Sorted by source and then target, without loops or repeats.
    pub sorted: bool,
    /// Every edge is listed as often backwards as forwards.
    pub symmetric: bool,
    has_loops: bool,
}

/// Follows a stream of edges and tells whether it is sorted, without loops or repeats.
#[derive(Default)]
pub(super) struct SortCheck {
    last: (u32, u32),
    pub failed: bool,
}

impl SortCheck {
    pub fn add(&mut self, sources: &[u32], targets: &[u32]) {
        with_simd(
            #[inline(always)]
            || self.add_block(sources, targets),
        );
    }

    #[inline(always)]
    fn add_block(&mut self, sources: &[u32], targets: &[u32]) {
        let len = sources.len();
        let (earlier, later) = (sources.iter().zip(targets), sources[1..].iter().zip(&targets[1..]));
        self.failed |= self.last >= (sources[0], targets[0]) || sources[0] == targets[0];
        self.failed |= earlier
            .zip(later)
            .fold(false, |failed, ((a, b), (c, d))| failed | (a > c) | ((a == c) & (b >= d)) | (c == d));
        self.last = (sources[len - 1], targets[len - 1]);
    }
}

impl Survey {
    pub fn of(reader: Reader) -> Result<Self> {
        // Symmetry is judged by a signed sum of edge hashes. The seed is fresh, so no input can be made to
        // pass by design, and one passes by chance about once in 2^64 calls.
        let seed = RandomState::new().hash_one(());
        let count = reader.edges.count();
        let ranges = even_ranges(count, part_count(reader.job, count));
        let parts = map_parts(reader.job, "reading edges", ranges, |range| {
            let (mut order, mut balance, mut has_loops) = (SortCheck::default(), 0u64, false);
            if let Some(previous) = range.start.checked_sub(1) {
                order.last = reader.edges.ends(previous).map(|id| id as u32).into();
            }
            let id_bound = reader.blocks(range, |_, sources, targets| {
                order.add(sources, targets);
                has_loops = has_loops || (order.failed && with_simd(|| any_loop(sources, targets)));
                balance = balance.wrapping_add(with_simd(
                    #[inline(always)]
                    || signed_hash_sum(sources, targets, seed),
                ));
                Ok(())
            });
            // Kept as a value, so that the first bad edge is reported whichever thread finds one first.
            Ok(id_bound.map(|id_bound| (id_bound, order.failed, balance, has_loops)))
        })?;
        let (mut id_bound, mut sorted, mut balance, mut has_loops) = (0, true, 0u64, false);
        for part in parts {
            let part = part?;
            (id_bound, sorted, balance) =
                (id_bound.max(part.0), sorted && !part.1, balance.wrapping_add(part.2));
            has_loops |= part.3;
        }
        Ok(Self { id_bound, sorted, symmetric: balance == 0, has_loops })
    }

    pub fn facts(&self) -> ListFacts {
        ListFacts {
            loopless: !self.has_loops,
            same_as_rows: self.sorted && self.symmetric,
            symmetric: self.symmetric,
        }
    }
}

#[inline(always)]
fn any_loop(sources: &[u32], targets: &[u32]) -> bool {
    sources.iter().zip(targets).fold(false, |found, (a, b)| found | (a == b))
}

#[inline(always)]
fn signed_hash_sum(sources: &[u32], targets: &[u32], seed: u64) -> u64 {
    sources.iter().zip(targets).fold(0, |sum, (&a, &b)| {
        let hash = xxh3_64_with_seed(&(u64::from(a.min(b)) << 32 | u64::from(a.max(b))).to_le_bytes(), seed);
        sum.wrapping_add(hash.wrapping_mul((i64::from(a < b) - i64::from(a > b)) as u64))
    })
}
