//! Blocks of a ball of any size, by union-find over its tree edges. A class is led by its lowest position,
//! so the leader's parent is the block's head.

use std::hint::select_unpredictable;

use fearless_simd::Simd;

use super::merger::{Merger, NO_POSITION};
use super::visited::{SIFT, Visited};
use crate::{Buffer, Job, Result};

pub(super) struct UnionFind {
    len: usize,
    /// A lower position of the same class, or itself for the leader.
    lower: Buffer<u32>,
    /// At a leader, roughly the size of its class: 0 for a bridge.
    weight: Buffer<u32>,
    /// The leader of the heaviest class so far.
    giant: u32,
}

impl Merger for UnionFind {
    #[inline(always)]
    fn absorb(&mut self, simd: impl Simd, visited: &mut Visited) -> Result<()> {
        self.lower.make_room(visited.len())?;
        self.weight.make_room(visited.len())?;
        simd.vectorize(
            #[inline(always)]
            || self.unite(simd, visited),
        );
        self.len = visited.len();
        Ok(())
    }

    #[inline(always)]
    fn giant(&self) -> u32 {
        self.giant
    }

    #[inline(always)]
    fn membership(&mut self, member: u32) -> impl Fn(u32) -> bool {
        let lower = &mut self.lower[..self.len];
        let leader = leader_of(lower, member);
        move |position| lower[lower[position as usize] as usize] == leader
    }

    #[inline(always)]
    fn number(&mut self, parents: &[u32], link: &mut [i32], heads: &mut [u32]) -> usize {
        let mut count = 0;
        let classes = self.lower.iter().zip(&*self.weight);
        for (position, (&parent, (&lower, &weight))) in (0..link.len()).zip(parents.iter().zip(classes)) {
            let opens_block = (lower as usize == position) & (weight > 0);
            link[position] = select_unpredictable(opens_block, !(count as i32), link[lower as usize]);
            heads[count] = parent;
            count += usize::from(opens_block);
        }
        count
    }
}

impl UnionFind {
    pub fn new(job: &Job) -> Self {
        Self { len: 0, lower: Buffer::empty(job), weight: Buffer::empty(job), giant: NO_POSITION }
    }

    pub fn clear(&mut self) {
        (self.len, self.giant) = (0, NO_POSITION);
    }

    #[inline(always)]
    fn unite(&mut self, simd: impl Simd, visited: &mut Visited) {
        let (groups, parent) = visited.take_arcs();
        let (lower, weight) = (&mut self.lower[..parent.len()], &mut self.weight[..parent.len()]);
        let first = self.len as u32;
        lower[self.len..].iter_mut().enumerate().for_each(|(index, lower)| *lower = first + index as u32);
        weight[self.len..].fill(0);

        let head_of = |leader: u32| parent.get(leader as usize).copied().unwrap_or(NO_POSITION);
        let (mut giant, mut head) = (self.giant, head_of(self.giant));
        let mut ends = [[0; SIFT]; 2];
        for group in groups {
            let open = group.sift(simd, lower, &mut ends);
            // An arc whose ends hold on to the giant at two different vertices joins it without a walk.
            let mut hard = 0;
            for (&a, &b) in ends[0][..open].iter().zip(&ends[1]) {
                let anchor = |end: u32| {
                    let (above, class) = (parent[end as usize], lower[end as usize]);
                    let on_giant = (lower[above as usize] == giant) | (above == head);
                    let hanging =
                        select_unpredictable((class == end) & (end > giant) & on_giant, above, NO_POSITION);
                    select_unpredictable(class == giant, end, hanging)
                };
                let anchors = (anchor(a), anchor(b));
                if (anchors.0.max(anchors.1) != NO_POSITION) & (anchors.0 != anchors.1) {
                    (lower[a as usize], lower[b as usize]) = (giant, giant);
                    continue;
                }
                hard += 1;
                let leader = close_cycle(lower, weight, parent, a, b);
                let giant_is_gone = lower.get(giant as usize) != Some(&giant);
                if giant_is_gone || weight[leader as usize] > weight[giant as usize] {
                    (giant, head) = (leader, head_of(leader));
                }
            }
            if let Some(weight) = weight.get_mut(giant as usize) {
                *weight = weight.saturating_add((open - hard) as u32);
            }
        }
        self.giant = giant;
    }
}

/// Merges the classes on the tree path between two different positions, and returns their leader.
#[inline(always)]
fn close_cycle(lower: &mut [u32], weight: &mut [u32], parent: &[u32], a: u32, b: u32) -> u32 {
    // The higher position is no ancestor of the other, so the edge above it is on the path.
    let (mut far, mut near) = (a.max(b), a.min(b));
    let mut merged = leader_of(lower, far);
    let mut leader = merged;
    loop {
        let above = parent[leader as usize];
        (far, near) = (above.max(near), above.min(near));
        if far == near {
            break;
        }
        leader = leader_of(lower, far);
        let (kept, absorbed) = (leader.min(merged) as usize, leader.max(merged) as usize);
        lower[absorbed] = kept as u32;
        weight[kept] =
            weight[kept].saturating_add(select_unpredictable(kept == absorbed, 0, weight[absorbed].max(1)));
        merged = kept as u32;
    }
    (lower[a as usize], lower[b as usize]) = (merged, merged);
    merged
}

#[inline(always)]
fn leader_of(lower: &mut [u32], position: u32) -> u32 {
    // Two steps nearly always suffice, and cost less than a branch after each.
    let mut leader = lower[lower[position as usize] as usize];
    while lower[leader as usize] != leader {
        let next = lower[lower[leader as usize] as usize];
        lower[leader as usize] = next;
        leader = next;
    }
    lower[position as usize] = leader;
    leader
}
