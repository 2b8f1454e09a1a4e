//! The driver, which owns the roots, the threads and the polling.

use super::roots::Roots;
use crate::ball::Replay;
use crate::runtime::{PerThread, Plan};
use crate::{Ball, Graph, Job, Needs, Result, SearchView, Searcher, Sink, Spec};

/// A consumer of balls.
pub trait Visitor: Sync {
    /// What the job's observer is told is going on.
    const STAGE: &'static str;
    /// One thread's working space.
    type Scratch: Send;
    /// Where the output goes.
    type Sink: Sink;

    /// Called once for each thread that takes part.
    fn scratch(&self) -> Result<Self::Scratch>;

    /// Takes the ball of the `index`-th root. Returns its own work, in the units of [`Ball::work`].
    fn visit(
        &self,
        index: usize,
        ball: &Ball,
        scratch: &mut Self::Scratch,
        out: &mut <Self::Sink as Sink>::Local,
    ) -> Result<usize>;
}

#[expect(clippy::large_enum_variant, reason = "there is one for each thread")]
pub(super) enum Balls<'a> {
    Fresh(Searcher<'a>),
    Stored(Replay<'a>),
}

impl Balls<'_> {
    #[inline(always)]
    pub fn of(&mut self, index: usize, root: u32) -> Result<Ball<'_>> {
        match self {
            Self::Fresh(searcher) => searcher.search(root),
            Self::Stored(replay) => replay.ball(index),
        }
    }
}

/// Shows the balls of a graph to visitors, on a job's threads. It keeps each thread's search, and its scratch of
/// type `S`, from one run to the next.
pub struct Traversal<'a, S> {
    pub(super) graph: &'a Graph,
    pub(super) spec: Spec<Needs>,
    pub(super) job: &'a Job,
    pub(super) workers: PerThread<'a, (Balls<'a>, Option<S>)>,
}

impl<'a, S: Send> Traversal<'a, S> {
    /// Searches each ball when it is needed.
    pub fn new(graph: &'a Graph, spec: Spec<impl Into<Needs>>, job: &'a Job) -> Result<Self> {
        let spec = spec.checked()?;
        let workers = PerThread::new(move || Ok((Balls::Fresh(Searcher::new(graph, spec, job)?), None)));
        Ok(Self { graph, spec, job, workers })
    }

    /// Reads each ball from `search`, which must have this traversal's settings. Fails unless it is a search
    /// of this graph from `roots`, which are then the ones to run on.
    pub fn replaying(self, search: SearchView<'a>, roots: Roots) -> Result<Self> {
        search.check_roots(self.graph, roots.each(self.graph))?;
        let (delta, job) = (self.spec.delta, self.job);
        Ok(Self {
            workers: PerThread::new(move || Ok((Balls::Stored(Replay::new(search, delta, job)), None))),
            ..self
        })
    }

    /// Shows `visitor` the ball of each of the `roots`.
    pub fn run<V: Visitor<Scratch = S>>(
        &self,
        visitor: &V,
        roots: Roots,
        sink: &V::Sink,
    ) -> Result<<V::Sink as Sink>::Output> {
        let count = roots.count(self.graph);
        // The check is one serial search, which only many searches past the first level repay.
        if self.spec.mode == Needs::Blocks && self.spec.delta > 1 && count > 256 + self.graph.num_nodes() / 2
        {
            self.graph.check_bipartite(self.job)?;
        }
        sink.collect(
            Plan::new(self.job, V::STAGE, count),
            &self.workers,
            #[inline(always)]
            |(balls, scratch), index, out| {
                let ball = balls.of(index, roots.get(index, self.graph)?)?;
                let scratch = match scratch {
                    Some(scratch) => scratch,
                    None => scratch.insert(visitor.scratch()?),
                };
                Ok(ball.work() + visitor.visit(index, &ball, scratch, out)?)
            },
        )
    }

    /// The scratch of each thread that has taken part.
    pub fn scratches(&mut self) -> impl Iterator<Item = &mut S> {
        self.workers.members().iter_mut().filter_map(|worker| worker.1.as_mut())
    }

    /// Lends the vertices within δ of any of `roots`, which must be distinct. Panics when replaying.
    pub(crate) fn reach<R>(&self, roots: &[u32], body: impl FnOnce(&[u32]) -> Result<R>) -> Result<R> {
        self.workers.lend(|(balls, _)| match balls {
            Balls::Fresh(searcher) => body(searcher.reach(roots)?),
            Balls::Stored(_) => unreachable!("stored balls have one root each"),
        })
    }
}
