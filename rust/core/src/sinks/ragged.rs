//! Joins the output of steps, whose size is unknown beforehand, into columns in step order.
//!
//! A thread fills a small hot [`Piece`], learns its offsets once all earlier pieces are done, and copies it
//! to its final place. So each byte of the result is written once, and its order is fixed.

use std::collections::{BTreeMap, VecDeque};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Condvar, Mutex, RwLock};

use bytemuck::Pod;

use super::Sink;
use crate::runtime::{Charge, POLL_INTERVAL, Pages, PerThread, Plan, StepQueue, StepRunner};
use crate::{Buffer, Job, Result};

/// Finished pieces that a thread may hold while an earlier one is still being made. This cannot deadlock:
/// whoever made the last placed piece is then below the limit, and takes the lowest waiting steps.
const BACKLOG: usize = 8;

/// The place and element type of a column.
#[derive(Clone, Copy)]
pub struct Column<T>(usize, PhantomData<T>);

impl<T> Column<T> {
    /// The `index`-th column.
    pub const fn new(index: usize) -> Self {
        Self(index, PhantomData)
    }
}

/// `N` growing columns: the output of a few steps.
pub struct Piece<const N: usize> {
    columns: [Buffer<u8>; N],
    filled: [usize; N],
}

impl<const N: usize> Piece<N> {
    fn new(job: &Job) -> Self {
        Self { columns: std::array::from_fn(|_| Buffer::empty(job)), filled: [0; N] }
    }

    /// Appends `len` elements for the caller to fill. They hold leftovers, not zeros.
    #[inline]
    pub fn append<T: Pod>(&mut self, column: Column<T>, len: usize) -> Result<&mut [T]> {
        self.append_with_spare(column, len, 0)
    }

    /// Appends `len` elements, and lends them with `spare` more that the next call takes over. With those, a short
    /// run can be filled in one fixed stroke, where a loop would mispredict its exit.
    #[inline]
    pub fn append_with_spare<T: Pod>(
        &mut self,
        column: Column<T>,
        len: usize,
        spare: usize,
    ) -> Result<&mut [T]> {
        let start = self.filled[column.0];
        let end = start + (len + spare) * size_of::<T>();
        self.columns[column.0].make_room(end)?;
        self.filled[column.0] = start + len * size_of::<T>();
        Ok(bytemuck::cast_slice_mut(&mut self.columns[column.0][start..end]))
    }

    /// Appends `values`.
    #[inline]
    pub fn extend<T: Pod>(&mut self, column: Column<T>, values: &[T]) -> Result<()> {
        self.append(column, values.len()).map(|room| room.copy_from_slice(values))
    }
}

/// The joined output of a run.
pub struct Table<const N: usize> {
    columns: [Option<Buffer<u8>>; N],
}

impl<const N: usize> Table<N> {
    /// Panics if the column was taken before.
    pub fn take<T: Pod>(&mut self, column: Column<T>) -> Buffer<T> {
        self.columns[column.0].take().expect("each column is taken once").cast()
    }
}

struct Ledger<const N: usize> {
    /// All steps below this have their place.
    placed_steps: usize,
    placed_bytes: [usize; N],
    charges: [Charge; N],
    /// First step → (end step, sizes), for pieces that wait for earlier ones.
    early: BTreeMap<usize, (usize, [usize; N])>,
    /// First step → offsets, for pieces yet to be copied.
    offsets: BTreeMap<usize, [usize; N]>,
    sleepers: usize,
}

struct Joiner<'a, const N: usize> {
    plan: Plan<'a>,
    enough_bytes: usize,
    ledger: Mutex<Ledger<N>>,
    moved_on: Condvar,
    /// Copying holds this shared, and growing holds it alone.
    pages: RwLock<[Pages; N]>,
}

impl<const N: usize> Joiner<'_, N> {
    fn register(&self, steps: Range<usize>, sizes: [usize; N], queue: &StepQueue) -> Result<()> {
        let ledger = &mut *self.ledger.lock().unwrap();
        ledger.early.insert(steps.start, (steps.end, sizes));
        while !queue.is_closed()
            && let Some((end, sizes)) = ledger.early.remove(&ledger.placed_steps)
        {
            ledger.offsets.insert(ledger.placed_steps, ledger.placed_bytes);
            ledger.placed_steps = end;
            for ((placed, charge), size) in ledger.placed_bytes.iter_mut().zip(&mut ledger.charges).zip(sizes)
            {
                *placed += size;
                charge.set(*placed)?;
            }
            if ledger.placed_bytes.iter().sum::<usize>() > self.enough_bytes {
                queue.close();
            }
        }
        if ledger.sleepers > 0 {
            self.moved_on.notify_all();
        }
        Ok(())
    }

    /// The offsets of the piece that starts at `first_step`, once it has them.
    fn place_of(&self, first_step: usize, wait: bool, queue: &StepQueue) -> Result<Option<[usize; N]>> {
        loop {
            let mut ledger = self.ledger.lock().unwrap();
            let offsets = ledger.offsets.remove(&first_step);
            if offsets.is_some() || !wait || queue.is_closed() {
                return Ok(offsets);
            }
            ledger.sleepers += 1;
            self.moved_on.wait_timeout(ledger, POLL_INTERVAL).unwrap().0.sleepers -= 1;
            self.plan.job.poll()?;
        }
    }

    /// Moves the piece to its place, which leaves it empty.
    fn copy(&self, piece: &mut Piece<N>, offsets: [usize; N], end_step: usize) -> Result<()> {
        let ends: [usize; N] = std::array::from_fn(|c| offsets[c] + piece.filled[c]);
        let mut pages = self.pages.read().unwrap();
        if pages.iter().zip(ends).any(|(column, end)| column.size() < end) {
            drop(pages);
            self.grow(ends, end_step)?;
            pages = self.pages.read().unwrap();
        }
        for (c, column) in pages.iter().enumerate() {
            let bytes = &piece.columns[c][..std::mem::take(&mut piece.filled[c])];
            // SAFETY: the column holds at least `ends[c]` bytes and cannot move while it is read-locked. The
            // ledger gave this range to this piece alone, and nothing reads the column until the run ends.
            unsafe { column.start().add(offsets[c]).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            #[cfg(target_os = "linux")]
            column.prepare_after(offsets[c]..ends[c]);
        }
        Ok(())
    }

    /// Untouched pages cost only address space, so this reserves for the size that the steps so far suggest.
    fn grow(&self, ends: [usize; N], end_step: usize) -> Result<()> {
        let (steps, budget) = (self.plan.steps, self.plan.job.budget());
        for (column, end) in self.pages.write().unwrap().iter_mut().zip(ends) {
            if column.size() < end {
                let to_come = (1.25 * end as f64 * (steps - end_step) as f64 / end_step as f64) as usize;
                let least = if end_step == steps { 0 } else { end / 4 };
                let mut spare = to_come.clamp(least, 64 * end).min(self.enough_bytes);
                while spare > 0
                    && (budget.ensure(spare * N).is_err() || column.grow_with_leftovers(end + spare).is_err())
                {
                    spare /= 2;
                }
                column.grow_with_leftovers(end)?;
            }
        }
        Ok(())
    }
}

struct Ordered<'a, F, const N: usize> {
    joiner: &'a Joiner<'a, N>,
    step: F,
    filling: Piece<N>,
    unplaced: VecDeque<(Range<usize>, Piece<N>)>,
    spare: Vec<Piece<N>>,
}

impl<F, const N: usize> Ordered<'_, F, N> {
    /// Copies what has its place, and waits until at most `keep` pieces are left.
    fn unload(&mut self, keep: usize, queue: &StepQueue) -> Result<()> {
        while let Some((steps, _)) = self.unplaced.front()
            && let Some(offsets) = self.joiner.place_of(steps.start, self.unplaced.len() > keep, queue)?
            && let Some((steps, mut piece)) = self.unplaced.pop_front()
        {
            self.joiner.copy(&mut piece, offsets, steps.end)?;
            self.spare.push(piece);
        }
        Ok(())
    }
}

impl<F: FnMut(usize, &mut Piece<N>) -> Result<usize>, const N: usize> StepRunner for Ordered<'_, F, N> {
    #[inline]
    fn step(&mut self, index: usize) -> Result<usize> {
        (self.step)(index, &mut self.filling)
    }

    fn piece_done(&mut self, steps: Range<usize>, queue: &StepQueue) -> Result<()> {
        self.joiner.register(steps.clone(), self.filling.filled, queue)?;
        if let Some(offsets) = self.joiner.place_of(steps.start, false, queue)? {
            self.joiner.copy(&mut self.filling, offsets, steps.end)?;
        } else {
            let next = self.spare.pop().unwrap_or_else(|| Piece::new(self.joiner.plan.job));
            let at = self.unplaced.partition_point(|(other, _)| other.start < steps.start);
            self.unplaced.insert(at, (steps, std::mem::replace(&mut self.filling, next)));
        }
        self.unload(BACKLOG - 1, queue)
    }

    fn finish(&mut self, queue: &StepQueue) -> Result<()> {
        self.unload(0, queue)
    }
}

/// A sink of `N` columns, to which each step appends as much as it likes. They are joined in step order.
#[derive(Clone, Copy)]
pub struct Ragged<const N: usize> {
    /// The bytes that each column starts with.
    leading_zeros: [usize; N],
    enough_bytes: usize,
}

impl<const N: usize> Default for Ragged<N> {
    fn default() -> Self {
        Self { leading_zeros: [0; N], enough_bytes: usize::MAX }
    }
}

impl<const N: usize> Ragged<N> {
    /// Starts a column of lengths with a zero, so that its running sums are offsets.
    #[must_use]
    pub fn offsets<T>(mut self, column: Column<T>) -> Self {
        self.leading_zeros[column.0] = size_of::<T>();
        self
    }

    /// Ends the run somewhere past this much output.
    #[must_use]
    pub fn up_to(self, enough_bytes: usize) -> Self {
        Self { enough_bytes, ..self }
    }
}

impl<const N: usize> Sink for Ragged<N> {
    type Local = Piece<N>;
    type Output = Table<N>;

    fn collect<W: Send>(
        &self,
        plan: Plan,
        workers: &PerThread<W>,
        step: impl Fn(&mut W, usize, &mut Piece<N>) -> Result<usize> + Sync,
    ) -> Result<Table<N>> {
        let ledger = Mutex::new(Ledger {
            placed_steps: 0,
            placed_bytes: self.leading_zeros,
            charges: std::array::from_fn(|_| Charge::new(plan.job.budget())),
            early: BTreeMap::new(),
            offsets: BTreeMap::new(),
            sleepers: 0,
        });
        let pages = RwLock::new([const { Pages::new() }; N]);
        let joiner =
            Joiner { plan, enough_bytes: self.enough_bytes, ledger, moved_on: Condvar::new(), pages };
        plan.run(&|turn| {
            workers.lend(|state| {
                turn.work(&mut Ordered {
                    joiner: &joiner,
                    step: |index, piece: &mut Piece<N>| step(state, index, piece),
                    filling: Piece::new(plan.job),
                    unplaced: VecDeque::new(),
                    spare: Vec::new(),
                })
            })
        })?;
        let ledger = joiner.ledger.into_inner().unwrap();
        let (parts, mut columns) =
            (joiner.pages.into_inner().unwrap().into_iter().zip(ledger.charges), [const { None }; N]);
        for (((mut pages, charge), bytes), column) in parts.zip(ledger.placed_bytes).zip(&mut columns) {
            // Without steps, nothing has made room for the leading zeros.
            pages.grow(bytes)?;
            pages.shrink(bytes);
            *column = Some(Buffer::from_parts(pages, bytes, charge));
        }
        for (column, len) in columns.iter_mut().flatten().zip(self.leading_zeros) {
            column[..len].fill(0);
        }
        Ok(Table { columns })
    }
}
