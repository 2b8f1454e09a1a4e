//! What each row of the dfs aggregate counts, summed over all searches.

use super::block_lists::{BlockLists, Packing, head};
use super::context::{Context, log_count};
use super::folding::Real;
use crate::{Buffer, Result};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Tally {
    /// The other members of its blocks. Only if scaled.
    fellows: u64,
    /// The searches that reach the vertex under this term.
    roots: u32,
    /// The blocks that it is in. Only if scaled.
    blocks: u32,
    /// Those beyond its first in each search.
    further_blocks: u32,
    /// Those that it heads. Only if scaled.
    headed: u32,
}

impl Tally {
    /// In each search a vertex hangs either on a bridge or on a block that it does not head.
    fn bridges(self) -> u32 {
        self.roots.saturating_sub(self.blocks - self.headed)
    }

    /// How many others it listens to, with repeats: what a scaled row is divided by.
    pub fn total(self) -> f64 {
        (self.fellows + u64::from(self.bridges())) as f64
    }

    /// The coefficient of its own state, beside the blocks' sums. Each of those holds that state, which the
    /// union of blocks takes once and scaling leaves out.
    pub fn own_coefficient(self, scaled: bool) -> f64 {
        if scaled { -f64::from(self.blocks) } else { f64::from(self.roots) - f64::from(self.further_blocks) }
    }
}

pub(super) struct Tallies {
    pub packing: Packing,
    pub rows: Buffer<Tally>,
    /// At `arc * terms + term`: the searches in which the arc's end listens to its start across a bridge.
    pub bridges: Buffer<u32>,
}

impl Tallies {
    /// Adds the searches in `lists`, whose `roots` column starts at `first_row`.
    pub fn add(
        rows: &mut [Tally],
        context: &Context,
        (first_row, roots): (usize, &[u32]),
        lists: &BlockLists,
    ) -> Result<()> {
        rows[first_row..].iter_mut().zip(roots).for_each(|(tally, &roots)| tally.roots = roots);
        let packing = lists.packing;
        lists.for_each(context.job, |block, members| {
            let (head, head_listens) = (&mut rows[packing.row(members[0])], block.head != head::ROOT);
            head.further_blocks += u32::from(block.head == head::FURTHER_BLOCK);
            if context.fold.scaled {
                head.headed += u32::from(head_listens);
                for &member in block.listeners(members) {
                    let tally = &mut rows[packing.row(member)];
                    tally.blocks += 1;
                    tally.fellows += u64::from(block.len - 1);
                }
            }
            Ok(())
        })
    }

    /// The rows that listen to `vertex` across a bridge, and in how many searches. That may be 0.
    #[inline]
    pub fn across_bridges<'a>(
        &'a self,
        context: &'a Context,
        vertex: u32,
    ) -> impl Iterator<Item = (usize, u32)> + 'a {
        let (arcs, terms) = (context.graph.row(vertex), self.packing.terms);
        let counts = self.bridges[arcs.start * terms..arcs.end * terms].chunks_exact(terms);
        context.graph.neighbours(vertex).iter().zip(counts).flat_map(move |(&listener, counts)| {
            counts.iter().enumerate().map(move |(term, &count)| (listener as usize * terms + term, count))
        })
    }

    pub fn log_counts<T: Real>(&self, context: &Context) -> Result<Buffer<T>> {
        let mut all = Buffer::zeroed(if context.fold.scaled { 4 * self.rows.len() } else { 0 }, context.job)?;
        for (counts, tally) in all.chunks_exact_mut(4).zip(self.rows.iter()) {
            let further = f64::from(tally.further_blocks);
            let diagonal = f64::from(tally.roots) + f64::from(tally.blocks) - further;
            counts
                .copy_from_slice(&[tally.total(), diagonal, tally.bridges().into(), further].map(log_count));
        }
        Ok(all)
    }
}
