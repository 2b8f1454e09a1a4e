//! The blocks of a ball, without a depth-first search.
//!
//! Each position but the root stands for the tree edge to its parent. Every other edge closes a cycle, whose
//! tree edges are merged into one class; the classes are the blocks, and a class of one is a bridge. A class
//! is led by its lowest position, so the leader's parent is the block's head.
//!
//! Most balls have one giant block. Edges into it are merged without a walk, and an outermost vertex stops
//! scanning its row once it has joined: its other edges matter only if their far end has not, and then that
//! end's scan finds them.

use std::hint::select_unpredictable;

use super::{Ball, Found, HUB_FACTOR, keep};
use crate::{Buffer, Job, Result};

/// Arcs that may wait before they are merged.
const BATCH: usize = 128;
/// Row entries that an outermost vertex scans in the first pass. Each later pass takes twice as many.
const FIRST_WINDOW: usize = 8;
const NO_POSITION: u32 = u32::MAX;

pub(crate) struct Blocks {
    classes: Classes,
    /// Outermost positions with more of their row to scan.
    pending: Buffer<u32>,
    link: Buffer<i32>,
    heads: Buffer<u32>,
    block_count: usize,
}

struct Classes {
    len: usize,
    /// A lower position of the same class, or itself for the leader.
    towards_leader: Buffer<u32>,
    /// At a leader, roughly the size of its class: 0 for a bridge.
    weight: Buffer<u32>,
    giant: u32,
}

impl Blocks {
    pub fn new(job: &Job) -> Self {
        let classes = Classes {
            len: 0,
            towards_leader: Buffer::empty(job),
            weight: Buffer::empty(job),
            giant: NO_POSITION,
        };
        let (pending, link, heads) = (Buffer::empty(job), Buffer::empty(job), Buffer::empty(job));
        Self { classes, pending, link, heads, block_count: 0 }
    }

    /// Grows `ball` around `root` and splits it into blocks.
    pub fn find(&mut self, ball: &mut Ball, root: u32, delta: u8) -> Result<()> {
        let classes = &mut self.classes;
        (classes.len, classes.giant) = (0, NO_POSITION);
        let shell_start = ball.grow::<{ keep::CYCLES }>(&[root], delta, |found| {
            if found.arc_count >= BATCH { classes.absorb(found) } else { Ok(()) }
        })?;
        classes.absorb(&mut ball.found)?;
        if ball.found.len - shell_start > 1 {
            self.scan_shell(ball, shell_start)?;
        }
        self.number(&ball.found)
    }

    /// For each position: its parent's position if the edge there is a bridge, else `!block`. The root has 0.
    #[inline]
    pub fn links(&self) -> &[i32] {
        &self.link[..self.classes.len]
    }

    /// The head's position for each block of three or more vertices. Blocks are in order of their first member.
    #[inline]
    pub fn heads(&self) -> &[u32] {
        &self.heads[..self.block_count]
    }

    /// Merges along the edges that join two outermost vertices, which the search itself never saw.
    fn scan_shell(&mut self, Ball { gather, found, .. }: &mut Ball, shell_start: usize) -> Result<()> {
        let (graph, shell_len) = (found.graph, found.len - shell_start);
        self.pending.make_room(shell_len)?;
        let (classes, pending) = (&mut self.classes, &mut *self.pending);
        // The class whose members may stop scanning. It must stay the same one even if another outgrows it.
        let (mut excused, mut count) = (classes.giant, 0);
        for position in shell_start as u32..found.len as u32 {
            pending[count] = position;
            count += usize::from(!classes.surely_holds(excused, position));
        }
        if count > shell_len - shell_len / 8 || count == shell_len {
            // Too small to be the giant: choose again after the first pass.
            (excused, count) = (NO_POSITION, shell_len);
            pending.iter_mut().zip(shell_start as u32..found.len as u32).for_each(|(slot, at)| *slot = at);
        }
        let (mut skip, mut window) = (0, FIRST_WINDOW);
        while count > 0 {
            let longest = std::cell::Cell::new(0);
            gather.run(
                graph.padded_rows(),
                &mut (&mut *found, &mut *classes),
                0..count,
                |(found, _), index| {
                    let row = graph.row(found.vertex[pending[index] as usize]);
                    longest.set(longest.get().max(row.len()));
                    (pending[index], row.start + skip..row.end.min(row.start + skip + window))
                },
                |(found, classes), origins, targets| {
                    found.keep_shell_arcs(origins, targets, shell_start)?;
                    classes.absorb(found)
                },
            )?;
            (skip, window) = (skip + window, 2 * window);
            if longest.get() <= skip {
                break;
            }
            excused = match excused {
                NO_POSITION => classes.giant,
                member => leader_of(&mut classes.towards_leader, member),
            };
            for index in 0..std::mem::take(&mut count) {
                let position = pending[index];
                let row = graph.neighbours(found.vertex[position as usize]);
                let unfinished = (row.len() > skip) & !classes.surely_holds(excused, position);
                if row.len() > skip + HUB_FACTOR * shell_len && unfinished {
                    found.search_shell_arcs(position, row, shell_start)?;
                    classes.absorb(found)?;
                } else {
                    pending[count] = position;
                    count += usize::from(unfinished);
                }
            }
        }
        Ok(())
    }

    fn number(&mut self, found: &Found) -> Result<()> {
        let len = found.len;
        self.link.make_room(len)?;
        self.heads.make_room(len)?;
        let (link, heads, mut count) = (&mut self.link[..len], &mut self.heads[..len], 0);
        let (towards_leader, weight) = (&self.classes.towards_leader[..len], &self.classes.weight[..len]);
        for (position, &parent) in found.parent[..len].iter().enumerate() {
            let lower = towards_leader[position] as usize;
            let is_leader = lower == position;
            let opens_block = is_leader & (weight[position] > 0);
            let own = select_unpredictable(opens_block, !(count as i32), parent as i32);
            link[position] = select_unpredictable(is_leader, own, link[lower]);
            heads[count] = parent;
            count += usize::from(opens_block);
        }
        self.block_count = count;
        Ok(())
    }
}

impl Found<'_> {
    #[inline(always)]
    fn keep_shell_arcs(&mut self, origins: &[u32], targets: &[u32], shell_start: usize) -> Result<()> {
        self.prepare::<{ keep::FORWARD }>(targets.len())?;
        let (stamp, arc_from, arc_to) = (&*self.stamp, &mut *self.arc_from, &mut *self.arc_to);
        let (base, first_stamp, mut arcs) = (self.base, self.base + shell_start as u32, self.arc_count);
        for (&from, &target) in origins.iter().zip(targets) {
            let stamp = stamp[target as usize];
            // SAFETY: `arcs` grows by at most one a target, and `prepare` made room for that.
            unsafe {
                *arc_from.get_unchecked_mut(arcs) = from;
                *arc_to.get_unchecked_mut(arcs) = stamp.wrapping_sub(base);
            }
            arcs += usize::from(stamp >= first_stamp);
        }
        self.arc_count = arcs;
        Ok(())
    }

    /// For a hub: looks each outermost vertex up in its row. Scanning would make a star's leaves quadratic.
    fn search_shell_arcs(&mut self, hub: u32, row: &[u32], shell_start: usize) -> Result<()> {
        self.prepare::<{ keep::FORWARD }>(self.len - shell_start)?;
        for other in shell_start..self.len {
            (self.arc_from[self.arc_count], self.arc_to[self.arc_count]) = (hub, other as u32);
            self.arc_count += usize::from(row.binary_search(&self.vertex[other]).is_ok());
        }
        Ok(())
    }
}

impl Classes {
    /// Never true for another class's position, and nearly always true for a member.
    #[inline(always)]
    fn surely_holds(&self, leader: u32, position: u32) -> bool {
        self.towards_leader[self.towards_leader[position as usize] as usize] == leader
    }

    /// Takes in the ball's new positions and its waiting arcs, none of which is a tree edge.
    fn absorb(&mut self, found: &mut Found) -> Result<()> {
        let len = found.len;
        if self.len < len {
            self.towards_leader.make_room(len)?;
            self.weight.make_room(len)?;
            let fresh = self.towards_leader[self.len..len].iter_mut().enumerate();
            fresh.for_each(|(index, lower)| *lower = (self.len + index) as u32);
            self.weight[self.len..len].fill(0);
            self.len = len;
        }
        let (parent, (arc_from, arc_to)) = (&found.parent[..len], found.arcs());
        let (lower, weight) = (&mut self.towards_leader[..len], &mut self.weight[..len]);
        let head_of = |leader: u32| parent.get(leader as usize).copied().unwrap_or(NO_POSITION);
        let (mut giant, mut head) = (self.giant, head_of(self.giant));
        for (&a, &b) in arc_from.iter().zip(arc_to) {
            // The vertex of the giant that an end is, or that its whole class hangs from.
            let anchor = |end: u32| {
                let (above, class) = (parent[end as usize], lower[end as usize]);
                let hangs =
                    (class == end) & (end > giant) & ((lower[above as usize] == giant) | (above == head));
                select_unpredictable(class == giant, end, select_unpredictable(hangs, above, NO_POSITION))
            };
            let (from, to) = (anchor(a), anchor(b));
            if (from.max(to) != NO_POSITION) & (from != to) {
                (lower[a as usize], lower[b as usize]) = (giant, giant);
                weight[giant as usize] = weight[giant as usize].saturating_add(1);
                continue;
            }
            let leader = close_cycle(lower, weight, parent, a, b);
            let giant_is_gone = lower.get(giant as usize) != Some(&giant);
            if giant_is_gone || weight[leader as usize] > weight[giant as usize] {
                (giant, head) = (leader, head_of(leader));
            }
        }
        self.giant = giant;
        found.arc_count = 0;
        Ok(())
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
