//! The stand-alone SGN aggregate as sparse matrices, so that a layer keeps no vector for each pair.
//!
//! The aggregate is linear in the vertex states h. It splits into *terms*, one for each product of weight
//! matrices, and [`Folded::factors`] applied to h in turn give row `u * terms + t` for vertex u's term t.
//!
//! | Mode | Terms, in order | Counts of a vertex, in order |
//! |---|---|---|
//! | bfs | for b = 1, 2, … and a = 1..=b: W<sub>a</sub>⋯W<sub>b</sub> | for each b: its roots at distance b, then each term's total |
//! | dfs | the δ = 1 aggregate if `nearby`, then W<sub>c</sub> for each distance c | for each term: its total, its diagonal, its bridges, its blocks beyond the first |
//!
//! Trained weights are laid out in these orders, so they must never change.

mod batch;
mod bfs;
mod bfs_rows;
mod block_families;
mod block_groups;
mod block_lists;
mod block_matrices;
mod carried;
mod context;
mod depth;
mod dfs;
mod fingerprint;
mod folding;
mod matrix;
mod outer_level;
mod records;
mod reservoir;
mod sampling;
mod tallies;

pub use batch::{Batch, BatchLayer, BatchSampler, LayerSource};
pub use carried::NumberedPairs;
pub use depth::depth_bounds;
pub use fingerprint::{edge_checksum, fingerprint};
pub use folding::{Chunk, Emit, Factor, Fanout, Fold, Folded, Real, StoredParts};
pub use matrix::{MatrixView, SparseMatrix};
