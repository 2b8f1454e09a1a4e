//! Numbers for any model to read: of vertices, of cycles and of pairs.

mod cycles;
mod pairs;
mod path_counts;
mod vertices;

pub use cycles::CycleCounts;
pub use pairs::pair_features;
pub use vertices::vertex_features;
