//! One root's ball, from a fresh search or from the arrays of an earlier one.

use std::ops::Range;

use crate::search::Searcher;
use crate::{Buffer, Error, Graph, Job, Mode, Result, SearchView};

/// All but `vertex` hold positions.
pub(super) struct RootBall<'a> {
    pub vertex: &'a [u32],
    level_starts: &'a [usize],
    /// Bfs: where each arc of `target` starts, in rising order.
    pub arc_from: &'a [u32],
    /// Dfs: as in a [`Search`](crate::Search).
    pub link: &'a [i32],
    /// Bfs: where each arc ends. Dfs: each block's head.
    pub target: &'a [u32],
    pub work: usize,
}

impl RootBall<'_> {
    /// The distance of the farthest vertex.
    pub fn depth(&self) -> usize {
        self.level_starts.len() - 2
    }

    /// The positions at `distance`, which may be beyond the ball.
    #[inline]
    pub fn level(&self, distance: usize) -> Range<usize> {
        let start = |distance| self.level_starts.get(distance).copied().unwrap_or(self.vertex.len());
        start(distance)..start(distance + 1)
    }
}

#[expect(clippy::large_enum_variant, reason = "there is one for each thread")]
enum Origin<'a> {
    Fresh(Searcher<'a>),
    Stored { search: SearchView<'a>, arc_from: Buffer<u32> },
}

pub(super) struct Source<'a> {
    origin: Origin<'a>,
    mode: Mode,
    delta: u8,
    level_starts: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(
        graph: &'a Graph,
        delta: u8,
        mode: Mode,
        stored: Option<SearchView<'a>>,
        job: &'a Job,
    ) -> Result<Self> {
        let origin = match stored {
            Some(search) => Origin::Stored { search, arc_from: Buffer::empty(job) },
            None => Origin::Fresh(Searcher::new(graph, delta, mode, job)?),
        };
        Ok(Self { origin, mode, delta, level_starts: Vec::new() })
    }

    #[inline]
    pub fn ball(&mut self, root: usize) -> Result<RootBall<'_>> {
        let level_starts = &mut self.level_starts;
        level_starts.clear();
        level_starts.push(0);
        match &mut self.origin {
            Origin::Fresh(searcher) => {
                searcher.search(root as u32)?;
                let Searcher { ball, blocks, .. } = searcher;
                level_starts.extend(ball.levels().map(|level| level.end));
                let (arc_from, link, target) = match self.mode {
                    Mode::Bfs => (ball.arcs().0, &[][..], ball.arcs().1),
                    Mode::Dfs => (&[][..], blocks.links(), blocks.heads()),
                };
                Ok(RootBall {
                    vertex: ball.vertices(),
                    level_starts,
                    arc_from,
                    link,
                    target,
                    work: ball.work(),
                })
            }
            Origin::Stored { search, arc_from } => {
                let found = search.root(root)?;
                let farthest = found.distance[found.distance.len() - 1];
                if farthest > self.delta.into() {
                    return Err(Error::Inconsistent("a ball reaches further than delta"));
                }
                level_starts
                    .extend((0..=farthest).map(|level| found.distance.partition_point(|&d| d <= level)));
                let arcs = if self.mode == Mode::Bfs { found.target.len() } else { 0 };
                arc_from.make_room(arcs)?;
                found
                    .arcs()
                    .take(arcs)
                    .zip(arc_from.iter_mut())
                    .for_each(|((from, _), slot)| *slot = from as u32);
                let (vertex, link, target) = (found.vertex, found.link, found.target);
                let work = 8 + vertex.len() + target.len();
                Ok(RootBall { vertex, level_starts, arc_from: &arc_from[..arcs], link, target, work })
            }
        }
    }
}

impl SearchView<'_> {
    /// Fails unless this is a search of exactly `graph`, from all its vertices in order. Each ball opens with
    /// its root's neighbours, so the arrays themselves say which graph they came from.
    pub fn check_against(&self, graph: &Graph) -> Result<()> {
        let num_nodes = graph.num_nodes();
        for root in 0..num_nodes.max(self.num_roots()) {
            if root >= num_nodes.min(self.num_roots()) {
                return Err(Error::StaleSearch(root));
            }
            let (found, row) = (self.root(root)?, graph.neighbours(root as u32));
            if found.distance[0] != 0 || !found.distance.is_sorted() {
                return Err(Error::Inconsistent("a ball is not in order of distance"));
            }
            let near = &found.vertex[..found.distance.partition_point(|&distance| distance <= 1)];
            if near.split_first() != Some((&(root as u32), row)) {
                return Err(Error::StaleSearch(root));
            }
        }
        if self.vertex.iter().copied().max().is_some_and(|largest| largest as usize >= num_nodes) {
            return Err(Error::Inconsistent("a ball holds a vertex that the graph lacks"));
        }
        Ok(())
    }
}
