//! η over pair numbers, for the carried layer, which keeps a vector for each pair.

use super::matrix::check_size;
use crate::ball::Replay;
use crate::{Buffer, Job, Mode, Result, SearchView};

/// The pairs of a search, numbered by distance and then in the search's order. So the roots come first.
pub struct NumberedPairs {
    /// Each pair's vertex.
    pub vertex: Buffer<u32>,
    /// The number of pairs at each distance from 0 to δ.
    pub level_sizes: Vec<usize>,
    /// `[speaker, listener]` for each bfs arc or dfs bridge.
    pub arcs: Buffer<[u32; 2]>,
    /// `[pair, block]` for each member of a dfs block, its head included.
    pub members: Buffer<[u32; 2]>,
    /// The blocks of all roots.
    pub num_blocks: usize,
}

impl NumberedPairs {
    /// Numbers the pairs of `search`, whose balls have radius `delta`.
    pub fn new(search: SearchView, delta: u8, job: &Job) -> Result<Self> {
        let mut replay = Replay::new(search, delta, job);
        let (mut level_sizes, mut arcs, mut members) = (vec![0; delta as usize + 1], 0, 0);
        for root in 0..search.num_roots() {
            let ball = replay.ball(root)?;
            level_sizes.iter_mut().zip(ball.levels()).for_each(|(size, level)| *size += level.len());
            let in_blocks = ball.links().iter().filter(|&&link| link < 0).count();
            arcs += if search.mode == Mode::Bfs {
                ball.arcs().0.len()
            } else {
                ball.links().len() - 1 - in_blocks
            };
            members += in_blocks + ball.heads().len();
        }
        let mut next: Vec<_> =
            (0..level_sizes.len()).map(|level| level_sizes[..level].iter().sum()).collect();
        let mut pairs = Self {
            vertex: Buffer::zeroed(check_size(level_sizes.iter().sum())?, job)?,
            level_sizes,
            arcs: Buffer::zeroed(arcs, job)?,
            members: Buffer::zeroed(members, job)?,
            num_blocks: 0,
        };
        let (mut arcs, mut members, mut numbers) =
            (pairs.arcs.iter_mut(), pairs.members.iter_mut(), Vec::new());
        for root in 0..search.num_roots() {
            let ball = replay.ball(root)?;
            numbers.clear();
            for (level, next) in ball.levels().zip(&mut next) {
                let first: usize = std::mem::replace(next, *next + level.len());
                pairs.vertex[first..*next].copy_from_slice(&ball.vertices()[level]);
                numbers.extend(first as u32..*next as u32);
            }
            let links = ball.links().iter().copied().zip(0..).skip(1);
            let bridges =
                links.clone().filter(|&(link, _)| link >= 0).map(|(parent, at)| (parent as u32, at));
            let paths = ball.arcs().0.iter().copied().zip(ball.arcs().1.iter().copied());
            for ((from, to), slot) in paths.chain(bridges).zip(&mut arcs) {
                *slot = [numbers[from as usize], numbers[to as usize]];
            }
            let others = links.filter(|&(link, _)| link < 0).map(|(link, at)| (at, !link as u32));
            for ((at, block), slot) in ball.heads().iter().copied().zip(0..).chain(others).zip(&mut members) {
                *slot = [numbers[at as usize], pairs.num_blocks as u32 + block];
            }
            pairs.num_blocks += ball.heads().len();
            if root % 64 == 0 {
                job.poll()?;
            }
        }
        Ok(pairs)
    }
}
