//! The visitor that writes each ball down.

use crate::{
    Ball, Buffer, Column, Estimate, Graph, Job, Mode, Piece, Ragged, Result, Roots, SearchView, Spec,
    Traversal, Visitor,
};

const SIZE: Column<u64> = Column::new(0);
const VERTEX: Column<u32> = Column::new(1);
const DISTANCE: Column<u16> = Column::new(2);
const LINK: Column<i32> = Column::new(3);
const TARGET_COUNT: Column<u64> = Column::new(4);
const TARGET: Column<u32> = Column::new(5);
const COLUMNS: usize = 6;

/// Each of the two arrays of offsets has one entry more than there are roots.
const FIXED_BYTES: usize = 2 * size_of::<u64>();

fn result_bytes(roots: usize, pairs: usize, targets: usize) -> usize {
    Search::BYTES.iter().zip([roots, pairs, targets]).map(|(bytes, count)| bytes * count).sum()
}

fn ball_bytes(ball: &Ball) -> usize {
    result_bytes(1, ball.vertices().len(), ball.arcs().1.len() + ball.heads().len())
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

impl Search {
    /// The bytes that a result takes for each root, pair and target.
    pub const BYTES: [usize; 3] = [20, 10, 4];

    /// Searches from every vertex, to depth `delta`.
    pub fn from_all(graph: &Graph, delta: u8, mode: Mode, job: &Job) -> Result<Self> {
        Self::from_roots(graph, Spec::new(delta, mode), Roots::From(0), job)
    }

    /// Searches from `roots`. A result that cannot fit is refused early, with its predicted size.
    pub fn from_roots(graph: &Graph, spec: Spec, roots: Roots, job: &Job) -> Result<Self> {
        let traversal = Traversal::new(graph, spec, job)?;
        traversal.within_memory(roots, &ball_bytes, || {
            Self::collect(&traversal, spec.mode, roots, usize::MAX, job)
        })
    }

    /// A cap on hubs under which the search would take less than `room` bytes, if there is one.
    pub fn fitting_cap(
        graph: &Graph,
        spec: Spec,
        roots: Roots,
        room: usize,
        job: &Job,
    ) -> Result<Option<u32>> {
        Ok(Traversal::<()>::new(graph, spec, job)?.fitting_cap(roots, &ball_bytes, room))
    }

    /// Searches from as many of the first `roots` as give a result of at most `max_bytes`, but at least one.
    /// Calling it again on the rest streams a result that would never fit in memory.
    pub fn chunk(graph: &Graph, spec: Spec, roots: Roots, max_bytes: usize, job: &Job) -> Result<Self> {
        Self::collect(&Traversal::new(graph, spec, job)?, spec.mode, roots, max_bytes, job)
    }

    fn collect(
        traversal: &Traversal<()>,
        mode: Mode,
        roots: Roots,
        max_bytes: usize,
        job: &Job,
    ) -> Result<Self> {
        let sink = Ragged::default().offsets(SIZE).offsets(TARGET_COUNT).up_to(max_bytes);
        let mut table = traversal.run(&Writer(mode), roots, &sink)?;
        let (mut root_ptr, mut target_ptr) = (table.take(SIZE), table.take(TARGET_COUNT));
        let (mut count, mut pairs, mut targets) = (0, 0, 0);
        for (size, target_count) in root_ptr[1..].iter_mut().zip(&mut target_ptr[1..]) {
            (*size, *target_count) = (pairs + *size, targets + *target_count);
            let too_big =
                || FIXED_BYTES + result_bytes(count + 1, *size as usize, *target_count as usize) > max_bytes;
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
        FIXED_BYTES + result_bytes(self.roots.len(), self.vertex.len(), self.target.len())
    }
}

impl Estimate {
    /// The size of a [`Search`]. Searches from a few thousand of the roots at most, spread evenly and the same on every call. It is
    /// exact for up to 4,096 roots.
    ///
    /// ```
    /// use sgn_fast::{Estimate, Graph, Job, Mode, Roots, Spec};
    ///
    /// let job = Job::new();
    /// let ring: Vec<(u32, u32)> = (0..100_000).map(|v| (v, (v + 1) % 100_000)).collect();
    /// let graph = Graph::from_edges(&ring, None, &job)?;
    /// assert_eq!(Estimate::of(&graph, Spec::new(3, Mode::Dfs), Roots::From(0), &job)?.pairs, 700_000);
    /// # Ok::<(), sgn_fast::Error>(())
    /// ```
    pub fn of(graph: &Graph, spec: Spec, roots: Roots, job: &Job) -> Result<Self> {
        let balls = Traversal::<()>::new(graph, spec, job)?.estimate(roots, &ball_bytes)?;
        Ok(Self { bytes: balls.bytes.saturating_add(FIXED_BYTES), ..balls })
    }
}

struct Writer(Mode);

impl Visitor for Writer {
    const STAGE: &str = "searching";
    type Scratch = ();
    type Sink = Ragged<COLUMNS>;

    fn scratch(&self) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn visit(&self, _: usize, ball: &Ball, (): &mut (), piece: &mut Piece<COLUMNS>) -> Result<usize> {
        let (vertices, targets) =
            (ball.vertices(), if self.0 == Mode::Bfs { ball.arcs().1 } else { ball.heads() });
        piece.extend(SIZE, &[vertices.len() as u64])?;
        piece.extend(VERTEX, vertices)?;
        piece.extend(TARGET_COUNT, &[targets.len() as u64])?;
        piece.extend(TARGET, targets)?;
        let distances = piece.append_with_spare(DISTANCE, vertices.len(), STROKE)?;
        for (distance, level) in ball.levels().enumerate() {
            fill_past(&mut distances[level.start..], level.len(), distance as u16);
        }
        match self.0 {
            Mode::Bfs => count_runs(ball.arcs().0, piece.append_with_spare(LINK, vertices.len(), STROKE)?),
            Mode::Dfs => piece.extend(LINK, ball.links())?,
        }
        Ok(0)
    }
}

const STROKE: usize = 32;

/// Fills `len` values, and up to `STROKE` more.
#[inline(always)]
fn fill_past<T: Copy>(values: &mut [T], len: usize, value: T) {
    values[..STROKE].fill(value);
    if len > STROKE {
        values[STROKE..len].fill(value);
    }
}

/// How often each value stands in `sorted`.
#[inline]
fn count_runs(sorted: &[u32], counts: &mut [i32]) {
    fill_past(counts, counts.len() - STROKE, 0);
    // Incrementing in memory would make each step wait for the last one's store.
    let (mut previous, mut run) = (0, 0);
    for &value in sorted {
        run = std::hint::select_unpredictable(value == previous, run, 0) + 1;
        counts[value as usize] = run;
        previous = value;
    }
}
