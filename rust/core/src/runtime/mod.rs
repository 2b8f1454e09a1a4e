//! What all work runs on: the job, memory that is counted against its limit, and the one scheduler.

mod available;
mod budget;
mod buffer;
mod id_table;
mod job;
mod pages;
mod parts;
mod pool;
mod queue;
mod scheduler;
mod spares;

pub(crate) use budget::Charge;
pub use buffer::Buffer;
pub(crate) use id_table::IdTable;
pub(crate) use job::POLL_INTERVAL;
pub use job::{Job, Progress};
pub(crate) use pages::Pages;
pub use pages::release_freed_memory;
pub(crate) use parts::{even_ranges, map_parts, map_slices, part_count, split_by_lengths};
pub(crate) use queue::StepQueue;
pub(crate) use scheduler::{PerThread, Plan, StepRunner};
pub(crate) use spares::Spares;
