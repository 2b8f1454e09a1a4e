//! One thread's search, reused from root to root.

use fearless_simd::Simd;

use super::bfs::Bfs;
use super::blocks::Blocks;
use super::spec::{Needs, Spec};
use super::subgraph::SubgraphFinder;
use super::view::Ball;
use super::visited::{Visited, keep};
use crate::simd::vectorised;
use crate::{Buffer, Graph, Job, Result};

/// Grows one ball at a time. A [`Traversal`](crate::Traversal) has one for each thread; a visitor that needs a
/// second ball keeps its own. It takes 4 bytes a vertex, plus room for its largest ball.
pub struct Searcher<'a> {
    bfs: Bfs<'a>,
    blocks: Blocks,
    subgraph: SubgraphFinder,
}

impl<'a> Searcher<'a> {
    /// A searcher of `graph`.
    pub fn new(graph: &'a Graph, spec: Spec<impl Into<Needs>>, job: &'a Job) -> Result<Self> {
        let bfs = Bfs {
            spec: spec.checked()?,
            visited: Visited::new(graph, job)?,
            level_starts: Vec::new(),
            avoided: None,
            component_size: Buffer::empty(job),
        };
        Ok(Self { bfs, blocks: Blocks::new(job), subgraph: SubgraphFinder::new(job) })
    }

    /// The ball of `root`. Panics if there is no such vertex.
    #[inline(always)]
    pub fn search(&mut self, root: u32) -> Result<Ball<'_>> {
        match self.bfs.spec.mode {
            Needs::Vertices | Needs::Subgraph => drop(self.reach(&[root])?),
            Needs::Paths => self.find_paths(root)?,
            Needs::Blocks => self.find_blocks(root)?,
        }
        let Self { bfs: Bfs { spec, visited, level_starts, .. }, blocks, subgraph } = self;
        let mut ball =
            Ball { vertices: visited.vertices(), level_starts, work: visited.work(), ..Ball::default() };
        match spec.mode {
            Needs::Vertices => {}
            Needs::Paths => ball.arcs = visited.arcs(),
            Needs::Blocks => (ball.links, ball.heads) = blocks.lists(),
            Needs::Subgraph => ball.subgraph = subgraph.find(visited)?,
        }
        Ok(ball)
    }

    /// From now on, paths may end at `vertex` but not pass through it.
    pub fn avoid(&mut self, vertex: Option<u32>) {
        self.bfs.avoided = vertex;
    }

    /// The position of `vertex` in the last ball, if it is there.
    #[inline]
    pub fn position(&self, vertex: u32) -> Option<usize> {
        self.bfs.visited.position(vertex)
    }

    /// The vertices within δ of any of `roots`, which must be distinct.
    pub fn reach(&mut self, roots: &[u32]) -> Result<&[u32]> {
        vectorised!(simd => self.bfs.grow::<{ keep::NONE }>(simd, roots, |_| Ok(())))?;
        Ok(self.bfs.visited.vertices())
    }

    fn find_paths(&mut self, root: u32) -> Result<()> {
        vectorised!(simd => self.find_paths_with(simd, root))
    }

    #[inline(always)]
    fn find_paths_with(&mut self, simd: impl Simd, root: u32) -> Result<()> {
        self.bfs.grow::<{ keep::FORWARD }>(simd, &[root], |_| Ok(())).map(drop)
    }

    fn find_blocks(&mut self, root: u32) -> Result<()> {
        vectorised!(simd => self.blocks.find(simd, &mut self.bfs, root))
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn processors_without_avx2_find_the_same() {
    let level = fearless_simd::Level::new();
    finds_as_usual(level.as_sse2().unwrap());
    level.as_sse4_2().into_iter().for_each(finds_as_usual);
}

#[cfg(all(test, target_arch = "x86_64"))]
fn finds_as_usual(simd: impl Simd) {
    let job = Job::new();
    let edges: Vec<_> = (0..900u32).map(|edge| (edge * edge % 293, edge * 7 % 300)).collect();
    let graph = Graph::from_edges(edges, None, &job).unwrap();
    for (root, delta) in (0..300).zip([1, 2, 3].into_iter().cycle()) {
        let [mut paths, mut blocks, mut narrow] = [Needs::Paths, Needs::Blocks, Needs::Blocks]
            .map(|needs| Searcher::new(&graph, Spec::new(delta, needs), &job).unwrap());
        let (paths, blocks) = (paths.search(root).unwrap(), blocks.search(root).unwrap());
        narrow.find_paths_with(simd, root).unwrap();
        assert_eq!((paths.vertices, paths.arcs), (narrow.bfs.visited.vertices(), narrow.bfs.visited.arcs()));
        narrow.blocks.find(simd, &mut narrow.bfs, root).unwrap();
        assert_eq!((blocks.links, blocks.heads), narrow.blocks.lists());
    }
}
