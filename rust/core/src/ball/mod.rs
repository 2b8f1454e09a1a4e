//! The one ball search: breadth-first from a root, to depth δ.
//!
//! A vertex's *position* is its place in the order of discovery, the root being 0. Rows are sorted, so that
//! order depends on the graph alone. A search costs what it visits: nothing is reset between roots.

mod bfs;
mod bit_sets;
mod blocks;
mod gather;
mod merger;
mod searcher;
mod spec;
mod stored;
mod subgraph;
mod union_find;
mod view;
mod visited;

pub use searcher::Searcher;
pub use spec::{Mode, Needs, Spec};
pub use stored::SearchView;
pub(crate) use stored::{Replay, StoredBall};
pub use subgraph::Subgraph;
pub use view::Ball;
