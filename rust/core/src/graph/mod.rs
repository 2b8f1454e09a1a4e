//! The canonical form of a graph: sorted rows of neighbours, the same whatever the input looked like.

mod bipartite;
mod build;
mod csr;
mod edges;
mod filling;
mod survey;

pub(crate) use csr::ROW_PADDING;
pub use csr::{Graph, MAX_NODES};
pub use edges::Edges;
pub(crate) use edges::Reader;
pub use filling::UncheckedRows;
pub use survey::ListFacts;
