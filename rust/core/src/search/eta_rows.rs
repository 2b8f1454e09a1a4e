//! η written out as one sparse row for each pair. In dfs mode that takes Σ|block|² entries, so the rows are
//! counted, and checked against the memory limit, before any is written.

use std::ops::Range;

use crate::ball::StoredBall;
use crate::runtime::{map_parts, part_count, split_by_lengths};
use crate::{Buffer, Error, Job, Mode, Result, SearchView};

const STAGE: &str = "writing out η";
/// Entries written between looks at whether the job was stopped.
const POLL_ENTRIES: u64 = 1 << 22;

impl SearchView<'_> {
    /// `(ptr, index)`: pair p listens to the pairs `index[ptr[p]..ptr[p + 1]]`, in rising order.
    pub fn eta_csr(&self, job: &Job) -> Result<(Buffer<u64>, Buffer<u64>)> {
        let pairs = self.vertex.len();
        if self.root_ptr.first() != Some(&0)
            || self.root_ptr.last() != Some(&(pairs as u64))
            || !self.root_ptr.is_sorted()
        {
            return Err(Error::Inconsistent("root_ptr must rise from 0 to the number of pairs"));
        }
        let count = part_count(job, pairs);
        let boundary = |part| self.root_ptr.partition_point(|&start| (start as usize) < pairs * part / count);
        let parts: Vec<_> = (0..count).map(|part| boundary(part)..boundary(part + 1)).collect();
        let lengths =
            || parts.iter().map(|roots| (self.root_ptr[roots.end] - self.root_ptr[roots.start]) as usize);

        let mut ptr = Buffer::<u64>::zeroed(pairs + 1, job)?;
        let totals = map_parts(
            job,
            STAGE,
            parts.iter().zip(split_by_lengths(&mut ptr[1..], lengths())),
            |(roots, rows)| {
                let mut members = Members::new(job);
                self.each_root(roots.clone(), rows, job, |root, _, rows| match self.mode {
                    Mode::Bfs => {
                        root.target.iter().for_each(|&to| rows[to as usize] += 1);
                        Ok(())
                    }
                    Mode::Dfs => members.count_rows(root, rows),
                })?;
                Ok(rows
                    .iter_mut()
                    .fold(0, |total: u64, row| total.saturating_add(std::mem::replace(row, total)))
                    as usize)
            },
        )?;

        let mut index = Buffer::zeroed(totals.iter().fold(0, |sum, &total| total.saturating_add(sum)), job)?;
        let shares = split_by_lengths(&mut index, totals.iter().copied());
        let firsts = totals.iter().scan(0, |sum, &total| Some(std::mem::replace(sum, *sum + total as u64)));
        let filling = parts.iter().zip(split_by_lengths(&mut ptr[1..], lengths())).zip(shares.zip(firsts));
        map_parts(job, STAGE, filling, |((roots, cursors), (index, first_entry))| {
            let mut members = Members::new(job);
            self.each_root(roots.clone(), cursors, job, |root, first_pair, cursors| match self.mode {
                Mode::Bfs => {
                    for (from, to) in root.arcs() {
                        index[cursors[to] as usize] = first_pair + from as u64;
                        cursors[to] += 1;
                    }
                    Ok(())
                }
                Mode::Dfs => members.fill_rows(root, first_pair, cursors, index, job),
            })?;
            cursors.iter_mut().for_each(|end| *end += first_entry);
            Ok(())
        })?;
        Ok((ptr, index))
    }

    /// Calls `visit(root, its first pair, its share of per_pair)`.
    fn each_root(
        &self,
        roots: Range<usize>,
        mut per_pair: &mut [u64],
        job: &Job,
        mut visit: impl FnMut(StoredBall, u64, &mut [u64]) -> Result<()>,
    ) -> Result<()> {
        for index in roots {
            let (root, first_pair) = (self.root(index)?, self.root_ptr[index]);
            let share =
                per_pair.split_off_mut(..root.vertex.len()).ok_or(Error::Inconsistent("root_ptr changed"))?;
            visit(root, first_pair, share)?;
            if first_pair % (POLL_ENTRIES / 16) < root.vertex.len() as u64 {
                job.poll()?;
            }
        }
        Ok(())
    }
}

/// One ball's blocks as lists of pairs, without their heads.
struct Members {
    /// First each block's size, then where its list ends.
    ends: Buffer<usize>,
    pairs: Buffer<u64>,
}

impl Members {
    fn new(job: &Job) -> Self {
        Self { ends: Buffer::empty(job), pairs: Buffer::empty(job) }
    }

    fn sizes(&mut self, root: StoredBall) -> Result<&mut [usize]> {
        self.ends.make_room(root.target.len())?;
        let sizes = &mut self.ends[..root.target.len()];
        sizes.fill(0);
        root.link.iter().filter(|&&link| link < 0).for_each(|&link| sizes[!link as usize] += 1);
        Ok(sizes)
    }

    fn count_rows(&mut self, root: StoredBall, rows: &mut [u64]) -> Result<()> {
        let sizes = self.sizes(root)?;
        root.target.iter().zip(&*sizes).for_each(|(&head, &size)| rows[head as usize] += size as u64);
        for (row, &link) in rows.iter_mut().zip(root.link) {
            *row += 1 + if link < 0 { sizes[!link as usize] as u64 } else { u64::from(*row > 0) };
        }
        rows[0] = 0;
        Ok(())
    }

    fn fill_rows(
        &mut self,
        root: StoredBall,
        first_pair: u64,
        cursors: &mut [u64],
        index: &mut [u64],
        job: &Job,
    ) -> Result<()> {
        self.sizes(root)?.iter_mut().fold(0, |total, size| total + std::mem::replace(size, total));
        self.pairs.make_room(root.link.len())?;
        for (pair, &link) in (first_pair..).zip(root.link).filter(|&(_, &link)| link < 0) {
            self.pairs[self.ends[!link as usize]] = pair;
            self.ends[!link as usize] += 1;
        }
        let list = |block: usize| {
            &self.pairs[block.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[block]]
        };
        let append = |index: &mut [u64], cursor: &mut u64, pairs: &[u64]| {
            index[*cursor as usize..][..pairs.len()].copy_from_slice(pairs);
            *cursor += pairs.len() as u64;
            if *cursor % POLL_ENTRIES < pairs.len() as u64 { job.poll() } else { Ok(()) }
        };
        // Blocks are in order of their first member, so their heads are in rising order too.
        let mut headed = root.target.iter().enumerate().skip_while(|&(_, &head)| head == 0).peekable();
        for (position, (cursor, &link)) in cursors.iter_mut().zip(root.link).enumerate().skip(1) {
            let start = *cursor as usize;
            append(index, cursor, &[first_pair + root.above(position) as u64])?;
            let is_head = headed.peek().is_some_and(|&(_, &head)| head as usize == position);
            if link < 0 {
                append(index, cursor, list(!link as usize))?;
            } else if is_head {
                append(index, cursor, &[first_pair + position as u64])?;
            }
            while let Some((block, _)) = headed.next_if(|&(_, &head)| head as usize == position) {
                append(index, cursor, list(block))?;
            }
            if is_head {
                index[start..*cursor as usize].sort();
            }
        }
        Ok(())
    }
}
