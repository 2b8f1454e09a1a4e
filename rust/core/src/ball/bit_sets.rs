//! Blocks of a ball so small that a set of its positions is one word, which makes merging nearly branch-free.

use std::hint::select_unpredictable;

use fearless_simd::Simd;

use super::merger::{Merger, NO_POSITION};
use super::visited::Visited;
use crate::{Buffer, Job, Result};

pub(super) const SMALL_BALL: usize = u64::BITS as usize;

pub(super) struct BitSets {
    /// The edges from each position to the root. They are made when the first cycle turns up.
    paths: [u64; SMALL_BALL],
    /// The classes of more than one edge. Each has two at least, so there are under half as many as positions.
    blocks: [u64; SMALL_BALL / 2],
    block_count: usize,
    cycles: Buffer<u64>,
}

impl BitSets {
    pub fn new(job: &Job) -> Self {
        Self {
            paths: [0; SMALL_BALL],
            blocks: [0; SMALL_BALL / 2],
            block_count: 0,
            cycles: Buffer::empty(job),
        }
    }

    pub fn clear(&mut self) {
        self.block_count = 0;
    }
}

impl Merger for BitSets {
    #[inline(always)]
    fn absorb(&mut self, _: impl Simd, visited: &mut Visited) -> Result<()> {
        if visited.arcs().0.is_empty() {
            return Ok(());
        }
        let path = |paths: &[u64; SMALL_BALL], position: u32| paths[position as usize % SMALL_BALL];
        if self.block_count == 0 {
            for (position, &parent) in (1..SMALL_BALL).zip(&visited.parents()[1..]) {
                self.paths[position] = path(&self.paths, parent) | 1 << position;
            }
        }
        let ((from, to), known) = (visited.arcs(), std::mem::take(&mut self.block_count));
        self.cycles.make_room(known + from.len())?;
        let (cycles, mut count) = (&mut *self.cycles, 0);
        let cycle = |(&a, &b)| path(&self.paths, a) ^ path(&self.paths, b);
        let mut block = if known > 0 { self.blocks[0] } else { cycle((&from[0], &to[0])) };
        for cycle in self.blocks[..known].iter().copied().chain(from.iter().zip(to).map(cycle)) {
            count += usize::from(set_aside(cycle, &mut block, &mut cycles[count]));
        }
        // A block is complete once a pass over the cycles left adds nothing to it.
        while block != 0 {
            let before = block;
            for index in 0..std::mem::take(&mut count) {
                count += usize::from(set_aside(cycles[index], &mut block, &mut cycles[count]));
            }
            if block == before || count == 0 {
                self.blocks[self.block_count] = block;
                self.block_count += 1;
                block = if count == 0 { 0 } else { cycles[0] };
            }
        }
        visited.clear_arcs();
        Ok(())
    }

    #[inline(always)]
    fn giant(&self) -> u32 {
        let largest = self.blocks[..self.block_count].iter().max_by_key(|block| block.count_ones());
        largest.map_or(NO_POSITION, |block| block.trailing_zeros())
    }

    #[inline(always)]
    fn membership(&mut self, member: u32) -> impl Fn(u32) -> bool {
        let holds = |block: u64, position: u32| block.wrapping_shr(position) & 1 == 1;
        let block = self.blocks[..self.block_count].iter().copied().find(|&block| holds(block, member));
        move |position| holds(block.unwrap_or(0), position)
    }

    #[inline(always)]
    fn number(&mut self, parents: &[u32], link: &mut [i32], heads: &mut [u32]) -> usize {
        let blocks = &mut self.blocks[..self.block_count];
        blocks.sort_unstable_by_key(|block| block.trailing_zeros());
        for (number, (&block, head)) in blocks.iter().zip(heads).enumerate() {
            *head = parents[block.trailing_zeros() as usize];
            let mut members = block;
            while members != 0 {
                link[members.trailing_zeros() as usize] = !(number as i32);
                members &= members - 1;
            }
        }
        blocks.len()
    }
}

/// Adds `cycle` to `block` if they share an edge. Otherwise returns true, with the cycle in `aside`.
#[inline(always)]
fn set_aside(cycle: u64, block: &mut u64, aside: &mut u64) -> bool {
    let apart = cycle & *block == 0;
    (*block, *aside) = (select_unpredictable(apart, *block, *block | cycle), cycle);
    apart
}
