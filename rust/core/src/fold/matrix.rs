//! Compressed sparse rows with 32-bit offsets, which halve the index traffic of every training step.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

use super::context::append;
use super::folding::Real;
use crate::runtime::map_parts;
use crate::{Buffer, Column, Error, Job, Piece, Ragged, Result, Table};

/// The most rows, columns or entries of one matrix.
const MAX_SIZE: usize = i32::MAX as usize;
const STAGE: &str = "transposing";
/// Entries placed between looks at whether the job was stopped, and the fewest that are worth a thread.
const STRETCH: usize = 1 << 16;

/// A sparse matrix. No row names a column twice, but they come in no particular order.
#[derive(Debug, PartialEq)]
pub struct SparseMatrix<T: Pod> {
    /// Row r has the entries `ptr[r]..ptr[r + 1]`.
    pub ptr: Buffer<u32>,
    /// Each entry's column.
    pub column: Buffer<u32>,
    /// Each entry's value.
    pub value: Buffer<T>,
}

pub(super) fn check_size(size: usize) -> Result<usize> {
    if size <= MAX_SIZE { Ok(size) } else { Err(Error::FoldTooLarge(size)) }
}

/// A [`SparseMatrix`]'s arrays, borrowed. They may come from a file, so nothing trusts them.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "documented on SparseMatrix")]
pub struct MatrixView<'a, T> {
    pub ptr: &'a [u32],
    pub column: &'a [u32],
    pub value: &'a [T],
}

impl<'a, T> MatrixView<'a, T> {
    #[inline]
    pub(super) fn row(&self, row: usize) -> Result<(&'a [u32], &'a [T])> {
        let slices = || {
            let entries = *self.ptr.get(row)? as usize..*self.ptr.get(row + 1)? as usize;
            self.column.get(entries.clone()).zip(self.value.get(entries))
        };
        slices().ok_or(Error::Inconsistent("a row of the structure lies outside its arrays"))
    }
}

/// Where a matrix goes in a [`Ragged`] sink. `EXTRA` is free for its maker's own use.
pub(super) struct Columns<T>(PhantomData<T>);

impl<T: Real> Columns<T> {
    const LENGTH: Column<u32> = Column::new(0);
    const COLUMN: Column<u32> = Column::new(1);
    const VALUE: Column<T> = Column::new(2);
    pub const EXTRA: Column<T> = Column::new(3);

    pub fn sink() -> Ragged<4> {
        Ragged::default().offsets(Self::LENGTH)
    }

    /// Appends a row of `len` entries. Returns the work done.
    #[inline(always)]
    pub fn write(
        piece: &mut Piece<4>,
        len: usize,
        entries: impl Iterator<Item = (u32, f64)> + Clone,
    ) -> Result<usize> {
        piece.extend(Self::LENGTH, &[len as u32])?;
        let columns = piece.append(Self::COLUMN, len)?;
        entries.clone().enumerate().for_each(|(at, entry)| columns[at] = entry.0);
        let values = piece.append(Self::VALUE, len)?;
        entries.enumerate().for_each(|(at, entry)| values[at] = T::round_from(entry.1));
        Ok(1 + len)
    }
}

impl<T: Real> SparseMatrix<T> {
    /// The number of rows.
    pub fn num_rows(&self) -> usize {
        self.ptr.len() - 1
    }

    /// The columns and values of one row.
    pub fn row(&self, row: usize) -> (&[u32], &[T]) {
        let entries = self.entries(row..row + 1);
        (&self.column[entries.clone()], &self.value[entries])
    }

    fn entries(&self, rows: Range<usize>) -> Range<usize> {
        self.ptr[rows.start] as usize..self.ptr[rows.end] as usize
    }

    pub(super) fn empty(job: &Job) -> Result<Self> {
        Ok(Self { ptr: Buffer::zeroed(1, job)?, column: Buffer::empty(job), value: Buffer::empty(job) })
    }

    /// `lengths` is a zero and then the length of each row.
    pub(super) fn from_lengths(
        mut lengths: Buffer<u32>,
        column: Buffer<u32>,
        value: Buffer<T>,
    ) -> Result<Self> {
        check_size(column.len().max(lengths.len()))?;
        lengths.iter_mut().fold(0, |total, length| {
            *length += total;
            *length
        });
        Ok(Self { ptr: lengths, column, value })
    }

    /// The rows that were written in the [`Columns`], and their extra values.
    pub(super) fn from_table(mut table: Table<4>) -> Result<(Self, Buffer<T>)> {
        let (lengths, column) = (table.take(Columns::<T>::LENGTH), table.take(Columns::<T>::COLUMN));
        Ok((Self::from_lengths(lengths, column, table.take(Columns::VALUE))?, table.take(Columns::EXTRA)))
    }

    /// Puts the rows of `more` after these.
    pub(super) fn append(&mut self, mut more: Self) -> Result<()> {
        let start = self.column.len();
        check_size(start + more.column.len())?;
        more.ptr.iter_mut().for_each(|offset| *offset += start as u32);
        self.ptr.truncate(self.num_rows());
        append(&mut self.ptr, more.ptr)?;
        append(&mut self.column, more.column)?;
        append(&mut self.value, more.value)
    }

    /// A counting sort, in which each thread takes a stretch of rows.
    pub(super) fn transposed(&self, num_columns: usize, job: &Job) -> Result<Self> {
        let (size, num_rows) = (self.column.len(), self.num_rows());
        let count = (size / (STRETCH + num_columns)).clamp(1, job.thread_count());
        let boundary =
            |part| self.ptr[..num_rows].partition_point(|&start| (start as usize) < size * part / count);
        let parts = (0..count).map(|part| boundary(part)..boundary(part + 1));
        let mut cursors = map_parts(job, STAGE, parts.clone(), |rows| {
            let mut counts = Buffer::<u32>::zeroed(num_columns, job)?;
            let tally = &mut *counts;
            self.column[self.entries(rows)].iter().for_each(|&column| tally[column as usize] += 1);
            Ok(counts)
        })?;
        let (mut ptr, mut total) = (Buffer::zeroed(num_columns + 1, job)?, 0);
        for (column, end) in ptr[1..].iter_mut().enumerate() {
            for cursor in &mut cursors {
                total += std::mem::replace(&mut cursor[column], total);
            }
            *end = total;
        }

        let (mut column, mut value) = (Buffer::<u32>::zeroed(size, job)?, Buffer::<T>::zeroed(size, job)?);
        let slots = &Slots(column.as_mut_ptr(), value.as_mut_ptr());
        map_parts(job, STAGE, parts.zip(cursors), |(rows, mut cursors)| {
            let cursors = &mut *cursors;
            for row in rows {
                let (columns, values) = self.row(row);
                for (&column, &value) in columns.iter().zip(values) {
                    let cursor = &mut cursors[column as usize];
                    // SAFETY: this part counted these same entries, and the running sum set aside that many
                    // slots below `size` for it alone.
                    unsafe { slots.write(*cursor as usize, row as u32, value) };
                    *cursor += 1;
                }
                if self.ptr[row + 1] as usize % STRETCH < columns.len() {
                    job.poll()?;
                }
            }
            Ok(())
        })?;
        Ok(Self { ptr, column, value })
    }
}

struct Slots<T>(*mut u32, *mut T);

// SAFETY: the pointers are used only by `write`, whose callers keep to slots of their own.
unsafe impl<T: Send> Sync for Slots<T> {}

impl<T> Slots<T> {
    /// # Safety
    /// `slot` lies within both arrays, and no other thread uses it.
    #[inline(always)]
    unsafe fn write(&self, slot: usize, column: u32, value: T) {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.add(slot).write(column);
            self.1.add(slot).write(value);
        }
    }
}
