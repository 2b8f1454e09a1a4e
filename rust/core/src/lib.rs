//! Bounded searches from every vertex of a graph, on all cores, for local vertex colouring
//! (Li, Kim and Wang, ICML 2023).
//!
//! The *ball* of a root v holds the vertices within distance δ of it. In the search from v, each other vertex
//! u of the ball *listens to* a set η<sub>v</sub>(u), which the [`Mode`] defines.
//!
//! ```
//! use sgn_fast::{Graph, Job, Mode, Search};
//!
//! let job = Job::new();
//! let square = Graph::from_edges([(0, 1), (1, 2), (2, 3), (3, 0)], None, &job)?;
//! let search = Search::from_all(&square, 2, Mode::Bfs, &job)?;
//! assert_eq!(search.vertex[..4], [0, 1, 3, 2]);
//! assert_eq!(search.view().eta(0, 2)?, Some(vec![1, 3]));
//! # Ok::<(), sgn_fast::Error>(())
//! ```
//!
//! Results are the same bytes whatever the number of threads or the order of the edges. A [`Job`] sets the
//! threads, the memory limit and an observer that can stop the work.

#![warn(missing_docs)]

mod ball;
mod colour;
mod error;
mod fold;
mod graph;
mod job;
mod memory;
mod names;
mod schedule;
mod search;
mod simd;

pub use colour::{Colouring, EdgeLabels, Hash, Method, Value, hash_labels};
pub use error::{Error, Result};
pub use fold::{Factor, Fold, Folded, Real, Rows};
pub use graph::{Edges, Graph, MAX_NODES};
pub use job::{Job, Progress};
pub use memory::Buffer;
pub use names::{Names, SortedNames};
pub use search::{Estimate, Roots, Search, SearchView};
#[doc(hidden)]
pub use simd::with_simd;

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
