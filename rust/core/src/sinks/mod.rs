//! Where the output of parallel steps goes. No result depends on the threads.

mod ragged;
mod sink;
mod sums;

pub use ragged::{Column, Piece, Ragged, Table};
pub use sink::Sink;
pub use sums::{PartialSums, Sums};
