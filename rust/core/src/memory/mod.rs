//! Allocation that is counted against a limit and fails with an error rather than an abort.

mod available;
mod budget;
mod buffer;
mod pages;

pub(crate) use budget::{Budget, Charge};
pub use buffer::Buffer;
pub(crate) use pages::Pages;
