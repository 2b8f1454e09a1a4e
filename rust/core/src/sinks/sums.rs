//! Sums by index, such as a vertex or an arc. Each thread adds to an array of its own.

use std::ops::AddAssign;

use bytemuck::Pod;

use super::Sink;
use crate::runtime::{PerThread, Plan, map_parts, part_count};
use crate::{Buffer, Job, Result};

/// One thread's share of the [`Sums`].
pub struct PartialSums<T> {
    amounts: Buffer<T>,
    listed: Buffer<u32>,
    count: usize,
}

impl<T: Pod + AddAssign + PartialEq> PartialSums<T> {
    /// The sums, to be added to. [`Sums::totals`] then gives them.
    #[inline]
    pub fn all(&mut self) -> &mut [T] {
        &mut self.amounts
    }

    /// Adds to one sum, and lists it for [`Sums::drain`].
    #[inline]
    pub fn add(&mut self, index: u32, amount: T) -> Result<()> {
        self.listed.make_room(self.count + 1)?;
        self.listed[self.count] = index;
        let sum = &mut self.amounts[index as usize];
        self.count += usize::from((*sum == T::zeroed()) & (amount != T::zeroed()));
        *sum += amount;
        Ok(())
    }

    /// A sum that passes through zero is listed again, but given out once.
    fn drain(&mut self) -> impl Iterator<Item = (u32, T)> {
        let listed = self.listed[..std::mem::take(&mut self.count)].iter();
        let taken =
            listed.map(|&index| (index, std::mem::replace(&mut self.amounts[index as usize], T::zeroed())));
        taken.filter(|&(_, amount)| amount != T::zeroed())
    }
}

/// A sink of sums that start at zero, and do so again once they are read. Addition must be exact, as it is for
/// integers, or the result would depend on the threads.
pub struct Sums<'a, T> {
    job: &'a Job,
    partial: PerThread<'a, PartialSums<T>>,
}

impl<'a, T: Pod + AddAssign + PartialEq + Send> Sums<'a, T> {
    /// `len` sums.
    pub fn new(len: usize, job: &'a Job) -> Self {
        let make = move || {
            Ok(PartialSums { amounts: Buffer::zeroed(len, job)?, listed: Buffer::empty(job), count: 0 })
        };
        Self { job, partial: PerThread::new(make) }
    }

    /// Lets the calling thread add outside a run.
    pub(crate) fn lend(&self, body: impl FnOnce(&mut PartialSums<T>) -> Result<()>) -> Result<()> {
        self.partial.lend(body)
    }

    /// Replaces `totals`, which has one entry for each sum.
    pub fn totals(&mut self, totals: &mut Buffer<T>) -> Result<()> {
        totals.fill(T::zeroed());
        let Some((first, others)) = self.partial.members().split_first_mut() else { return Ok(()) };
        assert_eq!(totals.len(), first.amounts.len());
        std::mem::swap(totals, &mut first.amounts);
        let part_len = totals.len().div_ceil(part_count(self.job, totals.len() * others.len())).max(1);
        let mut shares: Vec<_> = others.iter_mut().map(|other| other.amounts.chunks_mut(part_len)).collect();
        let parts = totals.chunks_mut(part_len);
        let parts =
            parts.map(|totals| (totals, shares.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()));
        map_parts(self.job, "adding up", parts, |(totals, shares)| {
            for share in shares {
                totals
                    .iter_mut()
                    .zip(share)
                    .for_each(|(total, amount)| *total += std::mem::replace(amount, T::zeroed()));
            }
            Ok(())
        })
        .map(drop)
    }

    /// Hands over each listed sum that is not zero, at a cost in proportion to their number.
    pub fn drain(&mut self, mut take: impl FnMut(u32, T) -> Result<()>) -> Result<()> {
        let Some((first, others)) = self.partial.members().split_first_mut() else { return Ok(()) };
        for other in others {
            other.drain().try_for_each(|(index, amount)| first.add(index, amount))?;
        }
        first.drain().try_for_each(|(index, amount)| take(index, amount))
    }
}

impl<T: Send> Sink for Sums<'_, T> {
    type Local = PartialSums<T>;
    type Output = ();

    fn collect<W: Send>(
        &self,
        plan: Plan,
        workers: &PerThread<W>,
        step: impl Fn(&mut W, usize, &mut Self::Local) -> Result<usize> + Sync,
    ) -> Result<()> {
        plan.run(&|turn| {
            workers.lend(|state| self.partial.lend(|sums| turn.work(&mut |index| step(state, index, sums))))
        })
    }
}
