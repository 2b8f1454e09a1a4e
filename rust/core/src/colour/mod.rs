//! Vertex colours and hashes.

mod arcs;
mod batch;
mod classes;
mod colouring;
mod distinct;
mod edge_rooted;
mod hash;
mod labels;
mod members;
mod method;
mod partition;
mod round;
mod shared_split;
mod small_graph;
mod sweep;

pub use arcs::{EdgeKind, EdgeLabels};
pub use colouring::Colouring;
pub use hash::Hash;
pub use labels::{Value, hash_labels};
pub use method::Method;
