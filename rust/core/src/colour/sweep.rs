//! One root's pair colours, taken straight to their fixed point for the given vertex colours.

use std::hint::select_unpredictable;

use super::hash::{Hash, Kind};
use crate::{Ball, Buffer, Graph, Job, Result};

pub(super) struct Sweep {
    pairs: Buffer<Hash>,
    /// Entry b + 1 is block b's. Entry 0 stands in for a bridge, which saves a branch.
    sums: Buffer<Hash>,
}

impl Sweep {
    pub fn new(job: &Job) -> Self {
        Self { pairs: Buffer::empty(job), sums: Buffer::empty(job) }
    }

    /// Bfs: one sweep in order of distance. Returns the pair colours by position.
    #[inline(always)]
    pub fn along_paths(
        &mut self,
        ball: &Ball,
        colours: &[Hash],
        graph: &Graph,
        edge_labels: Option<&[Hash]>,
    ) -> Result<&[Hash]> {
        let pairs = load(&mut self.pairs, ball, colours)?;
        match edge_labels {
            None => follow_arcs(pairs, ball, std::iter::repeat(Hash::ZERO)),
            Some(labels) => follow_arcs(pairs, ball, ball.arc_ids(graph).map(|arc| labels[arc])),
        }
        Ok(pairs)
    }

    /// Dfs: one sweep of the block tree towards the root, and one outwards.
    #[inline]
    pub fn over_blocks(&mut self, ball: &Ball, colours: &[Hash]) -> Result<&[Hash]> {
        let (links, heads) = (ball.links(), ball.heads());
        let pairs = load(&mut self.pairs, ball, colours)?;
        self.sums.make_room(heads.len() + 1)?;
        let sums = &mut self.sums[..=heads.len()];
        let entry = |link: i32| (-link).max(0) as usize;
        if !heads.is_empty() {
            sums.fill(Hash::ZERO);
            links.iter().zip(&*pairs).for_each(|(&link, &own)| sums[entry(link)] += own);
        }
        // Heads rise with the block number, so going backwards meets a block after all that hang from it.
        let mut hanging = Hash::ZERO;
        for (block, &head) in heads.iter().enumerate().rev() {
            sums[block + 1] = sums[block + 1].mix(Kind::Block);
            hanging += sums[block + 1];
            if head != 0 && (block == 0 || heads[block - 1] != head) {
                let own = (pairs[head as usize] + std::mem::take(&mut hanging)).mix(Kind::Head);
                sums[entry(links[head as usize])] += own - std::mem::replace(&mut pairs[head as usize], own);
            }
        }
        sums[0] = Hash::ZERO;
        pairs[0] = pairs[0].mix(Kind::Root);
        for (position, &link) in links.iter().enumerate().skip(1) {
            let head = heads.get(entry(link).max(1) - 1).copied().unwrap_or(0);
            let above = select_unpredictable(link < 0, head, link as u32);
            pairs[position] = (pairs[position] + sums[entry(link)] + pairs[above as usize]).mix(Kind::Pair);
        }
        Ok(pairs)
    }
}

/// Turns the vertices' colours into their pairs'. `labels` has one for each of the ball's arcs.
#[inline(always)]
fn follow_arcs(pairs: &mut [Hash], ball: &Ball, mut labels: impl Iterator<Item = Hash>) {
    let (mut from, mut to) = ball.arcs();
    for level in ball.levels() {
        pairs[level.clone()].iter_mut().for_each(|pair| *pair = pair.mix(Kind::Pair));
        let arcs = from.iter().zip(to).take_while(|&(&from, _)| (from as usize) < level.end);
        let mut used = 0;
        for ((&speaker, &listener), label) in arcs.zip(&mut labels) {
            let heard = pairs[speaker as usize].across(label);
            pairs[listener as usize] += heard;
            used += 1;
        }
        (from, to) = (&from[used..], &to[used..]);
    }
}

#[inline(always)]
fn load<'a>(pairs: &'a mut Buffer<Hash>, ball: &Ball, colours: &[Hash]) -> Result<&'a mut [Hash]> {
    let vertices = ball.vertices();
    pairs.make_room(vertices.len())?;
    let pairs = &mut pairs[..vertices.len()];
    pairs.iter_mut().zip(vertices).for_each(|(pair, &vertex)| *pair = colours[vertex as usize]);
    Ok(pairs)
}
