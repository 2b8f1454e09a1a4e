//! Tables of the distances around pairs of vertices, each end being searched without the other.
//!
//! The end with the larger ball is a pair's *anchor*, and the other its *partner*. An anchor is searched once
//! for all its pairs, and each partner is then taken out of that search, so a pair costs about its smaller ball.
//! That needs subtraction, so sums are integers: rounding would betray whether the pair is an edge.

mod anchor;
mod batch;
mod exact;
mod rounded;
mod sums;
mod tables;

pub use batch::pair_features;
