//! Which balls to grow, and what to find in them.

use crate::{Error, Result};

/// Whom a vertex u listens to in the search from a root. The root itself listens to nobody.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Its predecessors on the shortest paths from the root.
    Bfs,
    /// Every vertex of the ball's blocks (biconnected components) of three or more vertices that hold u, and
    /// u's parent if the edge towards the root is a bridge.
    Dfs,
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Bfs => "bfs",
            Self::Dfs => "dfs",
        })
    }
}

/// What a search finds beside a ball's vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// Nothing more.
    Vertices,
    /// The [arcs](crate::Ball::arcs) of the shortest paths.
    Paths,
    /// The [blocks](crate::Ball::links).
    Blocks,
    /// The [subgraph](crate::Ball::subgraph) that the ball induces.
    Subgraph,
}

impl From<Mode> for Needs {
    fn from(mode: Mode) -> Self {
        if mode == Mode::Bfs { Self::Paths } else { Self::Blocks }
    }
}

/// The settings of a search. `M` is [`Mode`], or anything else that says what the search [`Needs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec<M = Mode> {
    /// The radius of the balls, at least 1.
    pub delta: u8,
    /// What to find in them.
    pub mode: M,
    /// A path may start or end at a vertex with more neighbours than this, but not pass through it.
    pub max_degree: Option<u32>,
}

impl<M: Into<Needs>> Spec<M> {
    /// Without a cap on hubs.
    pub fn new(delta: u8, mode: M) -> Self {
        Self { delta, mode, max_degree: None }
    }

    /// The same balls, in another mode.
    pub fn with_mode<N>(self, mode: N) -> Spec<N> {
        Spec { delta: self.delta, mode, max_degree: self.max_degree }
    }

    /// Whether paths may not pass through a vertex of this degree.
    #[inline]
    pub fn is_hub(&self, degree: usize) -> bool {
        self.max_degree.is_some_and(|cap| degree > cap as usize)
    }

    pub(crate) fn checked(self) -> Result<Spec<Needs>> {
        let Self { delta, mode, max_degree } = self;
        if delta == 0 { Err(Error::ZeroDelta) } else { Ok(Spec { delta, mode: mode.into(), max_degree }) }
    }
}
