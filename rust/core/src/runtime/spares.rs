//! Scratch that outlives a call, so that the next need not allocate and clear it.

use std::any::Any;
use std::sync::Mutex;

const MOST_SPARES: usize = 16;

/// Values are taken by their type, so a private type keeps its invariants here. Nobody waits for the lock,
/// which a forked child may have inherited while it was held.
#[derive(Debug, Default)]
pub(crate) struct Spares(Mutex<Vec<Box<dyn Any + Send>>>);

impl Spares {
    pub fn take<T: Any>(&self) -> Option<T> {
        let mut spares = self.0.try_lock().ok()?;
        let index = spares.iter().rposition(|spare| spare.is::<T>())?;
        spares.swap_remove(index).downcast().ok().map(|spare| *spare)
    }

    pub fn offer(&self, spare: impl Any + Send) {
        if let Ok(mut spares) = self.0.try_lock()
            && spares.len() < MOST_SPARES
        {
            spares.push(Box::new(spare));
        }
    }
}
