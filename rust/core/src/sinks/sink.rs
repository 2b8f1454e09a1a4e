//! What the sinks have in common.

use crate::Result;
use crate::runtime::{PerThread, Plan};

/// Gathers what the threads of a run write: [`Ragged`](crate::Ragged) or [`Sums`](crate::Sums).
pub trait Sink {
    /// What one thread writes to.
    type Local;
    /// What a run returns.
    type Output;

    #[doc(hidden)]
    fn collect<W: Send>(
        &self,
        plan: Plan,
        workers: &PerThread<W>,
        step: impl Fn(&mut W, usize, &mut Self::Local) -> Result<usize> + Sync,
    ) -> Result<Self::Output>;
}
