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
mod features;
mod fold;
mod graph;
mod names;
mod runtime;
mod search;
mod simd;
mod sinks;
mod visit;

pub use ball::*;
pub use colour::*;
pub use error::{Error, Result};
pub use features::*;
pub use fold::*;
pub use graph::*;
pub use names::*;
pub use runtime::*;
pub use search::*;
#[doc(hidden)]
pub use simd::with_simd;
pub use sinks::*;
pub use visit::*;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/architecture.md")]
struct ArchitecturePage;
