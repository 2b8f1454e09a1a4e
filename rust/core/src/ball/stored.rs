//! Balls read from a search's arrays. The arrays may come from a file or be writable by someone else, so
//! nothing here trusts them.

use super::spec::Mode;
use super::view::Ball;
use crate::{Buffer, Error, Graph, Job, Result};

/// A [`Search`](crate::Search)'s arrays, borrowed; see there for their meaning.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "documented on Search")]
pub struct SearchView<'a> {
    pub mode: Mode,
    pub root_ptr: &'a [u64],
    pub vertex: &'a [u32],
    pub distance: &'a [u16],
    pub link: &'a [i32],
    pub target_ptr: &'a [u64],
    pub target: &'a [u32],
}

/// One root's share of the arrays.
#[derive(Clone, Copy)]
pub(crate) struct StoredBall<'a> {
    pub vertex: &'a [u32],
    pub distance: &'a [u16],
    pub link: &'a [i32],
    pub target: &'a [u32],
}

impl<'a> SearchView<'a> {
    /// The number of roots.
    pub fn num_roots(&self) -> usize {
        self.root_ptr.len().saturating_sub(1)
    }

    pub(crate) fn slices(&self, index: usize) -> Result<StoredBall<'a>> {
        let range = |ptr: &[u64]| Some(*ptr.get(index)? as usize..*ptr.get(index + 1)? as usize);
        let slices = || {
            let pairs = range(self.root_ptr).filter(|pairs| !pairs.is_empty())?;
            Some(StoredBall {
                vertex: self.vertex.get(pairs.clone())?,
                distance: self.distance.get(pairs.clone())?,
                link: self.link.get(pairs)?,
                target: self.target.get(range(self.target_ptr)?)?,
            })
        };
        slices().ok_or(Error::Inconsistent("a root's offsets lie outside the arrays"))
    }

    /// The `index`-th root, once every position, count and block number in it is known to be in range.
    pub(crate) fn root(&self, index: usize) -> Result<StoredBall<'a>> {
        let root = self.slices(index)?;
        let (len, targets) = (root.vertex.len() as i64, root.target.len() as i64);
        let (least, most, sum) = (root.link.iter()).fold((0, 0, 0), |(least, most, sum), &link| {
            (link.min(least), link.max(most), sum + i64::from(link))
        });
        let links_fit = match self.mode {
            Mode::Bfs => least == 0 && sum == targets,
            Mode::Dfs => i64::from(least) >= -targets && i64::from(most) < len && root.link[0] == 0,
        };
        if links_fit && i64::from(root.target.iter().copied().max().unwrap_or(0)) < len {
            Ok(root)
        } else {
            Err(Error::Inconsistent("a link or target lies outside its ball"))
        }
    }

    /// Fails unless this is a search of exactly `graph`, from all its vertices in order. Each ball opens with
    /// its root's neighbours, so the arrays themselves say which graph they came from.
    pub fn check_against(&self, graph: &Graph) -> Result<()> {
        self.check_roots(graph, (0..graph.num_nodes() as u32).map(Ok))
    }

    /// The same for a search from `roots`.
    pub(crate) fn check_roots(
        &self,
        graph: &Graph,
        roots: impl ExactSizeIterator<Item = Result<u32>>,
    ) -> Result<()> {
        let (num_nodes, count) = (graph.num_nodes(), roots.len());
        for (index, root) in roots.enumerate().take(self.num_roots()) {
            let root = root?;
            let (found, row) = (self.root(index)?, graph.neighbours(root));
            if found.distance[0] != 0 || !found.distance.is_sorted() {
                return Err(Error::Inconsistent("a ball is not in order of distance"));
            }
            let near = &found.vertex[..found.distance.partition_point(|&distance| distance <= 1)];
            if near.split_first() != Some((&root, row)) {
                return Err(Error::StaleSearch(root as usize));
            }
        }
        if count != self.num_roots() {
            return Err(Error::StaleSearch(count.min(self.num_roots())));
        }
        if self.vertex.iter().copied().max().is_some_and(|largest| largest as usize >= num_nodes) {
            return Err(Error::Inconsistent("a ball holds a vertex that the graph lacks"));
        }
        Ok(())
    }
}

impl<'a> StoredBall<'a> {
    /// Bfs: the positions `(from, to)` of the shortest-path arcs, sorted by `from`.
    pub fn arcs(&self) -> impl Iterator<Item = (usize, usize)> + 'a {
        let mut rest = self.target;
        self.link.iter().enumerate().flat_map(move |(from, &count)| {
            rest.split_off(..count as usize).unwrap_or_default().iter().map(move |&to| (from, to as usize))
        })
    }

    /// Dfs: the head of the block, or the far end of the bridge, that leads from `position` towards the root.
    pub fn above(&self, position: usize) -> usize {
        match self.link[position] {
            link if link < 0 => self.target[!link as usize] as usize,
            parent => parent as usize,
        }
    }
}

/// One thread's way from stored arrays to the [`Ball`] that a search would give.
pub(crate) struct Replay<'a> {
    search: SearchView<'a>,
    delta: u8,
    level_starts: Vec<usize>,
    arc_from: Buffer<u32>,
}

impl<'a> Replay<'a> {
    pub fn new(search: SearchView<'a>, delta: u8, job: &Job) -> Self {
        Self { search, delta, level_starts: Vec::new(), arc_from: Buffer::empty(job) }
    }

    /// The ball of the `index`-th root.
    pub fn ball(&mut self, index: usize) -> Result<Ball<'_>> {
        let stored = self.search.root(index)?;
        let farthest = stored.distance[stored.distance.len() - 1];
        if farthest > self.delta.into() {
            return Err(Error::Inconsistent("a ball reaches further than delta"));
        }
        self.level_starts.clear();
        self.level_starts
            .extend((0..=farthest + 1).map(|level| stored.distance.partition_point(|&d| d < level)));
        let work = 8 + stored.vertex.len() + stored.target.len();
        let ball =
            Ball { vertices: stored.vertex, level_starts: &self.level_starts, work, ..Ball::default() };
        if self.search.mode == Mode::Dfs {
            return Ok(Ball { links: stored.link, heads: stored.target, ..ball });
        }
        self.arc_from.make_room(stored.target.len())?;
        stored.arcs().zip(self.arc_from.iter_mut()).for_each(|((from, _), slot)| *slot = from as u32);
        Ok(Ball { arcs: (&self.arc_from[..stored.target.len()], stored.target), ..ball })
    }
}
