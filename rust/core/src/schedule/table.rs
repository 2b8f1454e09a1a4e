//! Joins the output of steps, whose size is unknown beforehand, into columns in step order.
//!
//! A thread fills a small hot [`Piece`], learns its offsets once all earlier pieces are done, and copies it
//! to its final place. So each byte of the result is written once, and its order is fixed.

use std::collections::{BTreeMap, VecDeque};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Condvar, Mutex, RwLock};

use bytemuck::Pod;

use super::{Crew, Dealer, Lane, Plan};
use crate::job::POLL_INTERVAL;
use crate::memory::{Charge, Pages};
use crate::{Buffer, Job, Result};

/// Finished pieces that a thread may hold while an earlier one is still being made. This cannot deadlock:
/// whoever made the last placed piece is then below the limit, and takes the lowest waiting steps.
const BACKLOG: usize = 8;

/// The place and element type of a column.
#[derive(Clone, Copy)]
pub(crate) struct Column<T>(usize, PhantomData<T>);

impl<T> Column<T> {
    pub const fn new(index: usize) -> Self {
        Self(index, PhantomData)
    }
}

/// `N` growing columns: the output of a few steps, or of all.
pub(crate) struct Piece<const N: usize> {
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
        let start = self.filled[column.0];
        let end = start + len * size_of::<T>();
        self.columns[column.0].make_room(end)?;
        self.filled[column.0] = end;
        Ok(bytemuck::cast_slice_mut(&mut self.columns[column.0][start..end]))
    }

    #[inline]
    pub fn extend<T: Pod>(&mut self, column: Column<T>, values: &[T]) -> Result<()> {
        self.append(column, values.len()).map(|room| room.copy_from_slice(values))
    }
}

/// The joined output of a run.
pub(crate) struct Table<const N: usize> {
    columns: [Option<Buffer<u8>>; N],
}

impl<const N: usize> Table<N> {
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
    fn register(&self, steps: Range<usize>, sizes: [usize; N], dealer: &Dealer) -> Result<()> {
        let ledger = &mut *self.ledger.lock().unwrap();
        ledger.early.insert(steps.start, (steps.end, sizes));
        while !dealer.is_closed()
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
                dealer.close();
            }
        }
        if ledger.sleepers > 0 {
            self.moved_on.notify_all();
        }
        Ok(())
    }

    /// The offsets of the piece that starts at `first_step`, once it has them.
    fn place_of(&self, first_step: usize, wait: bool, dealer: &Dealer) -> Result<Option<[usize; N]>> {
        loop {
            let mut ledger = self.ledger.lock().unwrap();
            let offsets = ledger.offsets.remove(&first_step);
            if offsets.is_some() || !wait || dealer.is_closed() {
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
                while spare > 0 && (budget.ensure(spare * N).is_err() || column.grow(end + spare).is_err()) {
                    spare /= 2;
                }
                column.grow(end)?;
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
    fn unload(&mut self, keep: usize, dealer: &Dealer) -> Result<()> {
        while let Some((steps, _)) = self.unplaced.front()
            && let Some(offsets) = self.joiner.place_of(steps.start, self.unplaced.len() > keep, dealer)?
            && let Some((steps, mut piece)) = self.unplaced.pop_front()
        {
            self.joiner.copy(&mut piece, offsets, steps.end)?;
            self.spare.push(piece);
        }
        Ok(())
    }
}

impl<F: FnMut(usize, &mut Piece<N>) -> Result<usize>, const N: usize> Lane for Ordered<'_, F, N> {
    #[inline]
    fn step(&mut self, index: usize) -> Result<usize> {
        (self.step)(index, &mut self.filling)
    }

    fn piece_done(&mut self, steps: Range<usize>, dealer: &Dealer) -> Result<()> {
        self.joiner.register(steps.clone(), self.filling.filled, dealer)?;
        if let Some(offsets) = self.joiner.place_of(steps.start, false, dealer)? {
            self.joiner.copy(&mut self.filling, offsets, steps.end)?;
        } else {
            let next = self.spare.pop().unwrap_or_else(|| Piece::new(self.joiner.plan.job));
            let at = self.unplaced.partition_point(|(other, _)| other.start < steps.start);
            self.unplaced.insert(at, (steps, std::mem::replace(&mut self.filling, next)));
        }
        self.unload(BACKLOG - 1, dealer)
    }

    fn finish(&mut self, dealer: &Dealer) -> Result<()> {
        self.unload(0, dealer)
    }
}

impl Plan<'_> {
    /// Runs the steps and joins what they append, in step order. Stops somewhere past `enough_bytes` of
    /// output; pass `usize::MAX` for all steps.
    pub fn collect<W: Send, const N: usize>(
        self,
        crew: &Crew<W>,
        enough_bytes: usize,
        step: impl Fn(&mut W, usize, &mut Piece<N>) -> Result<usize> + Sync,
    ) -> Result<Table<N>> {
        let ledger = Mutex::new(Ledger {
            placed_steps: 0,
            placed_bytes: [0; N],
            charges: std::array::from_fn(|_| Charge::new(self.job.budget())),
            early: BTreeMap::new(),
            offsets: BTreeMap::new(),
            sleepers: 0,
        });
        let pages = RwLock::new([const { Pages::new() }; N]);
        let joiner = Joiner { plan: self, enough_bytes, ledger, moved_on: Condvar::new(), pages };
        self.run(&|shift| {
            crew.lend(|state| {
                shift.work(&mut Ordered {
                    joiner: &joiner,
                    step: |index, piece: &mut Piece<N>| step(state, index, piece),
                    filling: Piece::new(self.job),
                    unplaced: VecDeque::new(),
                    spare: Vec::new(),
                })
            })
        })?;
        let ledger = joiner.ledger.into_inner().unwrap();
        let mut parts = joiner.pages.into_inner().unwrap().into_iter().zip(ledger.charges);
        let columns = ledger.placed_bytes.map(|bytes| {
            let (mut pages, charge) = parts.next()?;
            pages.shrink(bytes);
            Some(Buffer::from_parts(pages, bytes, charge))
        });
        Ok(Table { columns })
    }
}
