//! The three colourings.

use crate::Needs;

/// How vertices are coloured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    /// BFC, along shortest paths. At δ = 1 it is 1-WL, and each larger δ is stronger.
    Bfs = 0,
    /// DFC, along blocks. It sees cuts, but from δ = 2 on it can be weaker than 1-WL.
    Dfs = 1,
    /// 1-WL inside each ball, once for each edge at its root. The strongest and the slowest.
    Edge = 2,
}

impl From<Method> for Needs {
    fn from(method: Method) -> Self {
        match method {
            Method::Bfs => Self::Paths,
            Method::Dfs => Self::Blocks,
            Method::Edge => Self::Subgraph,
        }
    }
}
