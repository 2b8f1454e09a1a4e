//! Searches from many roots, kept as flat arrays.

mod estimate;
mod view;
mod written_out;

pub use estimate::Estimate;
pub(crate) use view::RootView;
pub use view::SearchView;

use crate::ball::{Ball, Blocks};
use crate::schedule::{Column, Crew, Piece, Plan};
use crate::{Buffer, Error, Graph, Job, Mode, Result};

const SIZE: Column<u64> = Column::new(0);
const VERTEX: Column<u32> = Column::new(1);
const DISTANCE: Column<u16> = Column::new(2);
const LINK: Column<i32> = Column::new(3);
const TARGET_COUNT: Column<u64> = Column::new(4);
const TARGET: Column<u32> = Column::new(5);
const COLUMNS: usize = 6;

/// The bytes of a result with this many roots, pairs and targets.
fn result_bytes(roots: f64, pairs: f64, targets: f64) -> f64 {
    16.0 + 20.0 * roots + 10.0 * pairs + 4.0 * targets
}

/// The balls of some roots, and η within each. A *pair* is a root and one vertex of its ball; a *position*
/// is a pair's place among those of its root. Query it through [`Search::view`].
///
/// ```
/// use sgn_fast::{Graph, Job, Mode, Search};
///
/// let job = Job::new();
/// let triangle_with_tail = Graph::from_edges([(0, 1), (1, 2), (2, 0), (2, 3)], None, &job)?;
/// let search = Search::from_all(&triangle_with_tail, 2, Mode::Dfs, &job)?;
/// assert_eq!(search.view().eta(0, 1)?, Some(vec![0, 1, 2]));
/// assert_eq!(search.view().eta(0, 3)?, Some(vec![2]));
/// assert_eq!(*search.view().cut_vertices(&job)?, [2]);
/// # Ok::<(), sgn_fast::Error>(())
/// ```
#[derive(Debug, PartialEq)]
pub struct Search {
    /// Which η this holds.
    pub mode: Mode,
    /// The roots, in the order asked for.
    pub roots: Buffer<u32>,
    /// The pairs of the i-th root are `root_ptr[i]..root_ptr[i + 1]`: itself first, then in order of distance.
    pub root_ptr: Buffer<u64>,
    /// Each pair's vertex.
    pub vertex: Buffer<u32>,
    /// Each pair's distance from its root.
    pub distance: Buffer<u16>,
    /// One entry a pair. Bfs: how many pairs have this one in their η. Dfs: the parent's position if the
    /// edge towards the root is a bridge, or else `-1 - b` for the root's b-th block; 0 at the root.
    pub link: Buffer<i32>,
    /// The targets of the i-th root are `target_ptr[i]..target_ptr[i + 1]`.
    pub target_ptr: Buffer<u64>,
    /// Positions. Bfs: for each pair in turn, the `link` pairs that have it in their η. Dfs: the head of each
    /// block of three or more vertices.
    pub target: Buffer<u32>,
}

/// The vertices to search from.
#[derive(Clone, Copy, Debug)]
pub enum Roots<'a> {
    /// This vertex and all later ones. `From(0)` is every vertex.
    From(u32),
    /// These, in this order.
    These(&'a [u32]),
}

impl Roots<'_> {
    fn count(&self, graph: &Graph) -> usize {
        match *self {
            Self::From(first) => graph.num_nodes().saturating_sub(first as usize),
            Self::These(roots) => roots.len(),
        }
    }

    #[inline]
    fn get(&self, index: usize, graph: &Graph) -> Result<u32> {
        let (root, num_nodes) = match *self {
            Self::From(first) => (first + index as u32, graph.num_nodes()),
            Self::These(roots) => (roots[index], graph.num_nodes()),
        };
        if (root as usize) < num_nodes { Ok(root) } else { Err(Error::RootOutOfRange { root, num_nodes }) }
    }
}

impl Search {
    /// The least that a search from every vertex takes for each, in bytes.
    pub const MIN_BYTES_PER_ROOT: usize = 30;

    /// Searches from every vertex, to depth `delta`.
    pub fn from_all(graph: &Graph, delta: u8, mode: Mode, job: &Job) -> Result<Self> {
        Self::from_roots(graph, delta, mode, Roots::From(0), job)
    }

    /// Searches from `roots`. A result that cannot fit is refused early, with its predicted size.
    pub fn from_roots(graph: &Graph, delta: u8, mode: Mode, roots: Roots, job: &Job) -> Result<Self> {
        let crew = Searcher::crew(graph, delta, mode, job)?;
        let sampler = estimate::Sampler { graph, roots, crew: &crew, job };
        let in_use = job.budget().used();
        sampler.refuse_if_hopeless()?;
        Self::collect(graph, mode, roots, usize::MAX, &crew, job).map_err(|error| match error {
            Error::OutOfMemory { needed, limit } => {
                let predicted =
                    sampler.estimate().map_or(0, |estimate| estimate.bytes.saturating_add(in_use));
                Error::OutOfMemory { needed: needed.max(predicted), limit }
            }
            other => other,
        })
    }

    /// Searches from as many of the first `roots` as give a result of at most `max_bytes`, but at least one.
    /// Calling it again on the rest streams a result that would never fit in memory.
    pub fn chunk(
        graph: &Graph,
        delta: u8,
        mode: Mode,
        roots: Roots,
        max_bytes: usize,
        job: &Job,
    ) -> Result<Self> {
        Self::collect(graph, mode, roots, max_bytes, &Searcher::crew(graph, delta, mode, job)?, job)
    }

    fn collect(
        graph: &Graph,
        mode: Mode,
        roots: Roots,
        max_bytes: usize,
        crew: &Crew<Searcher>,
        job: &Job,
    ) -> Result<Self> {
        // Step 0 writes the leading zeros that the running sums below turn into offsets.
        let plan = Plan::new(job, "searching", roots.count(graph) + 1);
        let mut table =
            plan.collect(crew, max_bytes.max(2 * size_of::<u64>()), |searcher, step, piece| {
                match step.checked_sub(1) {
                    None => piece.extend(SIZE, &[0]).and(piece.extend(TARGET_COUNT, &[0])).map(|()| 0),
                    Some(index) => {
                        searcher.search(roots.get(index, graph)?)?;
                        searcher.write(piece)?;
                        Ok(searcher.ball.work())
                    }
                }
            })?;
        let (mut root_ptr, mut target_ptr) = (table.take(SIZE), table.take(TARGET_COUNT));
        let (mut count, mut pairs, mut targets) = (0, 0, 0);
        for (size, target_count) in root_ptr[1..].iter_mut().zip(&mut target_ptr[1..]) {
            (*size, *target_count) = (pairs + *size, targets + *target_count);
            let too_big =
                || result_bytes(count as f64 + 1.0, *size as f64, *target_count as f64) > max_bytes as f64;
            if max_bytes != usize::MAX && count > 0 && too_big() {
                break;
            }
            (count, pairs, targets) = (count + 1, *size, *target_count);
        }
        let (mut vertex, mut distance) = (table.take(VERTEX), table.take(DISTANCE));
        let (mut link, mut target) = (table.take(LINK), table.take(TARGET));
        root_ptr.truncate(count + 1);
        target_ptr.truncate(count + 1);
        vertex.truncate(pairs as usize);
        distance.truncate(pairs as usize);
        link.truncate(pairs as usize);
        target.truncate(targets as usize);
        let roots = match roots {
            Roots::From(first) => Buffer::collect(first..first + count as u32, job)?,
            Roots::These(roots) => Buffer::collect(roots[..count].iter().copied(), job)?,
        };
        Ok(Self { mode, roots, root_ptr, vertex, distance, link, target_ptr, target })
    }

    /// The same arrays, borrowed, with the queries on them.
    pub fn view(&self) -> SearchView<'_> {
        let Self { mode, root_ptr, vertex, link, target_ptr, target, distance, .. } = self;
        SearchView { mode: *mode, root_ptr, vertex, distance, link, target_ptr, target }
    }

    /// The bytes that the arrays take.
    pub fn bytes(&self) -> usize {
        result_bytes(self.roots.len() as f64, self.vertex.len() as f64, self.target.len() as f64) as usize
    }
}

/// One thread's search in either mode.
pub(crate) struct Searcher<'a> {
    pub ball: Ball<'a>,
    /// Filled in dfs mode only.
    pub blocks: Blocks,
    delta: u8,
    mode: Mode,
}

impl<'a> Searcher<'a> {
    pub fn crew(graph: &'a Graph, delta: u8, mode: Mode, job: &'a Job) -> Result<Crew<'a, Self>> {
        if delta == 0 {
            return Err(Error::ZeroDelta);
        }
        Ok(Crew::new(move || Self::new(graph, delta, mode, job)))
    }

    pub fn new(graph: &'a Graph, delta: u8, mode: Mode, job: &'a Job) -> Result<Self> {
        Ok(Self { ball: Ball::new(graph, job)?, blocks: Blocks::new(job), delta, mode })
    }

    #[inline]
    pub fn search(&mut self, root: u32) -> Result<()> {
        match self.mode {
            Mode::Bfs => self.ball.grow_paths(root, self.delta),
            Mode::Dfs => self.blocks.find(&mut self.ball, root, self.delta),
        }
    }

    #[inline]
    fn targets(&self) -> &[u32] {
        match self.mode {
            Mode::Bfs => self.ball.arcs().1,
            Mode::Dfs => self.blocks.heads(),
        }
    }

    #[inline]
    fn write(&self, piece: &mut Piece<COLUMNS>) -> Result<()> {
        let (vertices, targets) = (self.ball.vertices(), self.targets());
        piece.extend(SIZE, &[vertices.len() as u64])?;
        piece.extend(VERTEX, vertices)?;
        piece.extend(TARGET_COUNT, &[targets.len() as u64])?;
        piece.extend(TARGET, targets)?;
        let distances = piece.append(DISTANCE, vertices.len())?;
        for (distance, level) in self.ball.levels().enumerate() {
            distances[level].fill(distance as u16);
        }
        match self.mode {
            Mode::Bfs => count_runs(self.ball.arcs().0, piece.append(LINK, vertices.len())?),
            Mode::Dfs => piece.extend(LINK, self.blocks.links())?,
        }
        Ok(())
    }
}

/// How often each value stands in `sorted`.
#[inline]
fn count_runs(sorted: &[u32], counts: &mut [i32]) {
    counts.fill(0);
    // Incrementing in memory would make each step wait for the last one's store.
    let (mut previous, mut run) = (0, 0);
    for &value in sorted {
        run = std::hint::select_unpredictable(value == previous, run, 0) + 1;
        counts[value as usize] = run;
        previous = value;
    }
}
