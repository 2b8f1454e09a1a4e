//! Counts that describe each root's ball.

use super::path_counts::count_paths;
use crate::{
    Ball, Buffer, Column, Error, Graph, Job, Needs, Piece, Ragged, Result, Roots, Searcher, Spec, Traversal,
    Visitor,
};

const VALUES: Column<f64> = Column::new(0);

/// A row of 2δ + 3 counts for each root: the vertices at each distance from 1; the shortest paths to them; and of
/// the ball's blocks that hold the root, those of three or more vertices, the bridges, and the greatest size.
/// The mode of `spec` is not read.
///
/// ```
/// use sgn_fast::{Graph, Job, Mode, Roots, Spec, vertex_features};
///
/// let job = Job::new();
/// let square_with_tail = Graph::from_edges([(0, 1), (1, 2), (2, 3), (3, 0), (0, 4)], None, &job)?;
/// let row = vertex_features(&square_with_tail, Spec::new(2, Mode::Dfs), Roots::These(&[0]), &job)?;
/// assert_eq!(row[..], [3., 1., 3., 2., 1., 1., 4.]);
/// # Ok::<(), sgn_fast::Error>(())
/// ```
pub fn vertex_features(graph: &Graph, spec: Spec, roots: Roots, job: &Job) -> Result<Buffer<f64>> {
    let visitor = Describe { graph, spec, job };
    job.ensure_memory(roots.count(graph).saturating_mul(visitor.width() * size_of::<f64>()))?;
    let traversal = Traversal::new(graph, spec.with_mode(Needs::Blocks), job)?;
    Ok(traversal.run(&visitor, roots, &Ragged::<1>::default())?.take(VALUES))
}

struct Describe<'a> {
    graph: &'a Graph,
    spec: Spec,
    job: &'a Job,
}

struct Scratch<'a> {
    /// The search for blocks keeps no shortest paths, and costs several times this one.
    searcher: Searcher<'a>,
    paths: Buffer<f64>,
    block_sizes: Buffer<u32>,
}

impl Describe<'_> {
    fn width(&self) -> usize {
        2 * usize::from(self.spec.delta) + 3
    }
}

impl<'a> Visitor for Describe<'a> {
    const STAGE: &'static str = "describing vertices";
    type Scratch = Scratch<'a>;
    type Sink = Ragged<1>;

    fn scratch(&self) -> Result<Scratch<'a>> {
        let searcher = Searcher::new(self.graph, self.spec.with_mode(Needs::Paths), self.job)?;
        Ok(Scratch { searcher, paths: Buffer::empty(self.job), block_sizes: Buffer::empty(self.job) })
    }

    #[inline]
    fn visit(&self, _: usize, ball: &Ball, scratch: &mut Scratch, out: &mut Piece<1>) -> Result<usize> {
        let (delta, row) = (usize::from(self.spec.delta), out.append(VALUES, self.width())?);
        let (reached, rest) = row.split_at_mut(delta);
        let (paths, of_blocks) = rest.split_at_mut(delta);
        (1..).zip(&mut *reached).for_each(|(distance, count)| *count = ball.level(distance).len() as f64);
        of_blocks.copy_from_slice(&blocks_at_root(ball, &mut scratch.block_sizes)?.map(|count| count as f64));
        paths.copy_from_slice(reached);
        // In a tree, and at distance 1, each vertex has one shortest path.
        if ball.depth() < 2 || ball.heads().is_empty() {
            return Ok(self.width());
        }
        let (ball, depth) = (scratch.searcher.search(ball.vertices()[0])?, ball.depth());
        let inner_arcs = count_paths(&ball, depth - 1, &mut scratch.paths)?;
        let counts = &*scratch.paths;
        for distance in 2..depth {
            paths[distance - 1] = counts[ball.level(distance)].iter().sum();
        }
        // The outermost level, which is most of the ball, needs only its total.
        let last_arcs = &ball.arcs().0[inner_arcs..];
        paths[depth - 1] = match depth {
            2 => last_arcs.len() as f64,
            _ => last_arcs.iter().map(|&from| counts[from as usize]).sum(),
        };
        if paths.contains(&f64::INFINITY) { Err(Error::TooManyPaths) } else { Ok(self.width() + ball.work()) }
    }
}

/// The blocks of three or more vertices, the bridges, and the most vertices in either.
#[inline]
fn blocks_at_root(ball: &Ball, sizes: &mut Buffer<u32>) -> Result<[usize; 3]> {
    let (links, blocks) = (ball.links(), ball.heads().partition_point(|&head| head == 0));
    let bridges = links[ball.level(1)].iter().filter(|&&link| link == 0).count();
    let most_members = match blocks {
        0 => bridges.min(1),
        1 => links.iter().filter(|&&link| link == !0).count(),
        _ => {
            sizes.make_room(blocks + 1)?;
            let sizes = &mut sizes[..=blocks];
            sizes.fill(0);
            // Bridges and other blocks share the last entry.
            links.iter().for_each(|&link| sizes[(!link as u32 as usize).min(blocks)] += 1);
            sizes[..blocks].iter().fold(0, |most, &size| size.max(most)) as usize
        }
    };
    Ok([blocks, bridges, most_members + usize::from(most_members > 0)])
}
