//! The one way to consume balls: a [`Visitor`], run by a [`Traversal`].

mod estimate;
mod roots;
mod sample;
mod traversal;

pub use estimate::Estimate;
pub use roots::Roots;
pub use traversal::{Traversal, Visitor};
