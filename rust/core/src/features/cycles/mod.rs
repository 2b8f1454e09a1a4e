//! Simple cycles through each vertex and edge, by length.
//!
//! Vertices are ranked by degree, and a cycle is counted from its *top*, the vertex of highest rank, so a
//! search enters no hub from below. Triangles and squares then take O(m·√m) time at worst (Chiba and
//! Nishizeki, 1985). A cycle of k vertices takes a path of k − 2 edges, whose closings are counted unlisted.

mod counts;
mod edge_sums;
mod paths;
mod predict;
mod ranked;

pub use counts::CycleCounts;
