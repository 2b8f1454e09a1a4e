//! The subgraph that a ball induces.

use std::ops::Range;

use super::visited::{HUB_FACTOR, Visited};
use crate::{Buffer, Job, Result};

/// Rows of neighbours over a ball's positions.
#[derive(Clone, Copy, Default)]
pub struct Subgraph<'a> {
    /// Position p's entries are `offsets[p]..offsets[p + 1]`.
    pub offsets: &'a [usize],
    /// Each entry's position.
    pub neighbours: &'a [u32],
    /// Each entry's arc in the graph.
    pub arc_ids: &'a [usize],
}

impl Subgraph<'_> {
    /// The entries of each position in turn.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        self.offsets.windows(2).map(|ends| ends[0]..ends[1])
    }
}

pub(super) struct SubgraphFinder {
    offsets: Buffer<usize>,
    neighbours: Buffer<u32>,
    arc_ids: Buffer<usize>,
}

impl SubgraphFinder {
    pub fn new(job: &Job) -> Self {
        Self { offsets: Buffer::empty(job), neighbours: Buffer::empty(job), arc_ids: Buffer::empty(job) }
    }

    pub fn find(&mut self, visited: &Visited) -> Result<Subgraph<'_>> {
        let (graph, vertices, mut count) = (visited.graph(), visited.vertices(), 0);
        self.offsets.make_room(vertices.len() + 1)?;
        for (end, &vertex) in self.offsets[1..].iter_mut().zip(vertices) {
            let row = graph.neighbours(vertex);
            self.neighbours.make_room(count + row.len().min(vertices.len()))?;
            self.arc_ids.make_room(count + row.len().min(vertices.len()))?;
            let keep = |(arc, other): (usize, usize)| {
                (self.neighbours[count], self.arc_ids[count]) = (other as u32, arc);
                count += 1;
            };
            if row.len() > HUB_FACTOR * vertices.len() {
                let arcs = vertices.iter().map(|&other| graph.find_arc(vertex, other, 0));
                arcs.enumerate().filter_map(|(other, arc)| Some((arc?, other))).for_each(keep);
            } else {
                let arcs = graph.row(vertex).zip(row);
                arcs.filter_map(|(arc, &other)| Some((arc, visited.position(other)?))).for_each(keep);
            }
            *end = count;
        }
        let offsets = &self.offsets[..=vertices.len()];
        Ok(Subgraph { offsets, neighbours: &self.neighbours[..count], arc_ids: &self.arc_ids[..count] })
    }
}
