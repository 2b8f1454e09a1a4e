//! Whether a graph is bipartite. If so, no edge joins two vertices at one distance from a root, and a search for
//! blocks need not look for any.

use super::csr::Graph;
use crate::{Buffer, Job, Result};

impl Graph {
    /// Whether the graph has been shown to be bipartite.
    #[inline]
    pub(crate) fn is_known_bipartite(&self) -> bool {
        self.bipartite.get() == Some(&true)
    }

    /// Finds out by a search of the whole graph, unless it is known.
    pub(crate) fn check_bipartite(&self, job: &Job) -> Result<()> {
        if self.bipartite.get().is_none() {
            _ = self.bipartite.set(self.has_two_colouring(job)?);
        }
        Ok(())
    }

    /// The ids alone show it, nearly for free, where a graph is numbered a side at a time.
    pub(super) fn noting_sides(self) -> Self {
        if self.is_numbered_by_side() {
            _ = self.bipartite.set(true);
        }
        self
    }

    fn is_numbered_by_side(&self) -> bool {
        let rows = (0..self.num_nodes() as u32).map(|vertex| (vertex, self.neighbours(vertex)));
        let mut ends =
            rows.filter_map(|(vertex, row)| Some((vertex, *row.first()?, *row.last()?))).peekable();
        while ends.next_if(|&(vertex, first, _)| first > vertex).is_some() {}
        let boundary = ends.peek().map_or(0, |&(vertex, ..)| vertex);
        // No vertex below the boundary has a lower neighbour, so no edge lies within that side.
        ends.all(|(.., last)| last < boundary)
    }

    fn has_two_colouring(&self, job: &Job) -> Result<bool> {
        // 1 or 2 once reached.
        let (mut side, mut queue) = (Buffer::<u8>::zeroed(self.num_nodes(), job)?, Buffer::<u32>::empty(job));
        let (mut head, mut tail) = (0, 0);
        for start in 0..self.num_nodes() {
            if side[start] != 0 {
                continue;
            }
            queue.make_room(tail + 1)?;
            (side[start], queue[tail], tail) = (1, start as u32, tail + 1);
            while head < tail {
                let (own, row, mut clash) = (side[queue[head] as usize], self.neighbours(queue[head]), false);
                queue.make_room(tail + row.len())?;
                for &next in row {
                    let before = std::mem::replace(&mut side[next as usize], 3 - own);
                    (queue[tail], clash) = (next, clash | (before == own));
                    tail += usize::from(before == 0);
                }
                head += 1;
                if clash {
                    return Ok(false);
                } else if head % 4096 == 0 {
                    job.poll()?;
                }
            }
        }
        Ok(true)
    }
}
