//! Searches from many roots, kept as flat arrays.

mod arrays;
mod eta_rows;
mod queries;

pub use arrays::Search;
