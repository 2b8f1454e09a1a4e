//! Folds the dfs aggregate into two factors. The first keeps each vertex's state and appends one sum for each
//! distinct block. The second hands those to their listeners, less what a union of blocks counts twice.

use super::block_lists::{Listeners, Packing, head};
use super::folding::{Factor, Folded, Input, Real, log_count};
use super::rows::{Layout, Rows, check_size};
use crate::runtime::{IdTable, PerThread, Plan};
use crate::{Buffer, Job, Piece, Result, Sink};

const NONE: u32 = u32::MAX;

pub(super) fn fold<T: Real>(input: Input) -> Result<Folded<T>> {
    let Input { fold, graph, job, .. } = input;
    let packing = Packing::new(fold.spec.delta as usize + usize::from(fold.nearby));
    let (num_nodes, num_rows) = (graph.num_nodes(), check_size(graph.num_nodes() * packing.terms)?);
    let listeners = Listeners::find(input, packing)?;
    let copies = Copies::find(&listeners, packing, num_nodes, job)?;
    let tallies = Tallies::count(&listeners, packing, input)?;
    let folder = Folder { input, packing, listeners, copies, tallies };

    let sources = num_nodes + folder.copies.distinct.len();
    let (plan, sink) = (Plan::new(job, "folding", sources), Layout::<T>::sink());
    let (sums, _) =
        Rows::from_table(sink.collect(plan, &PerThread::new(|| Ok(())), |(), source, piece| {
            folder.write_sum::<T>(source, piece)
        })?)?;
    let mut workers = PerThread::new(|| {
        Ok(Audience { counts: Buffer::zeroed(num_rows, job)?, rows: Vec::new(), largest: 1.0 })
    });
    let (audiences, log_counts) =
        Rows::from_table(sink.collect(plan, &workers, |audience, source, piece| {
            match source.checked_sub(num_nodes) {
                None => folder.write_vertex_audience::<T>(source, audience, piece),
                Some(block) => folder.write_block_audience::<T>(block, audience, piece),
            }
        })?)?;
    let largest = workers.members().iter().fold(1.0, |largest, audience| audience.largest.max(largest));
    drop((workers, folder));

    let transposed = fold.transposes.then(|| sums.transposed(num_nodes, job)).transpose()?;
    let hand_out = Factor {
        rows: audiences.transposed(num_rows, job)?,
        transposed: fold.transposes.then_some(audiences),
    };
    Ok(Folded {
        depth: fold.spec.delta,
        factors: vec![Factor { rows: sums, transposed }, hand_out],
        log_counts,
        largest,
    })
}

/// The blocks of all searches, grouped by their set of vertices.
struct Copies {
    /// Block b's members are `start[b]..start[b + 1]`.
    start: Buffer<u64>,
    /// The first block of each group.
    distinct: Buffer<u32>,
    /// Another block of the same group, or `NONE`.
    next: Buffer<u32>,
}

impl Copies {
    fn find(
        Listeners { blocks, members, .. }: &Listeners,
        packing: Packing,
        num_nodes: usize,
        job: &Job,
    ) -> Result<Self> {
        let count = check_size(blocks.len())?;
        let mut start = Buffer::<u64>::zeroed(count + 1, job)?;
        (0..count).for_each(|block| start[block + 1] = start[block] + u64::from(blocks[block].len));
        let vertices = |block: usize| {
            members[start[block] as usize..start[block + 1] as usize]
                .iter()
                .map(|&member| packing.vertex(member) as usize)
        };
        let (mut distinct, mut next, mut groups) =
            (Buffer::zeroed(count, job)?, Buffer::zeroed(count, job)?, 0);
        let mut marked_by = Buffer::<u32>::zeroed(num_nodes, job)?;
        let mut table = IdTable::new(job);
        table.clear(count)?;
        for (block, found) in blocks.iter().enumerate() {
            let same_as = table.find_or_insert(found.hash.into(), block, |first| {
                (blocks[first].hash, blocks[first].len) == (found.hash, found.len) && {
                    vertices(block).for_each(|vertex| marked_by[vertex] = block as u32);
                    vertices(first).all(|vertex| marked_by[vertex] == block as u32)
                }
            });
            next[block] = same_as.map_or(NONE, |first| std::mem::replace(&mut next[first], block as u32));
            if same_as.is_none() {
                distinct[groups] = block as u32;
                groups += 1;
            }
            if block % 1024 == 0 {
                job.poll()?;
            }
        }
        distinct.truncate(groups);
        Ok(Self { start, distinct, next })
    }
}

/// By row, summed over all searches.
struct Tallies {
    /// The blocks that the vertex is in. Empty unless scaled.
    blocks: Buffer<u32>,
    /// Those beyond its first in each search.
    further_blocks: Buffer<u32>,
    /// Those that it heads. Empty unless scaled.
    headed: Buffer<u32>,
    /// The other vertices that it listens to. Empty unless scaled.
    heard: Buffer<u64>,
}

impl Tallies {
    fn count(listeners: &Listeners, packing: Packing, Input { fold, job, .. }: Input) -> Result<Self> {
        let (rows, scaled_rows) =
            (listeners.roots.len(), if fold.scaled { listeners.roots.len() } else { 0 });
        let (mut blocks, mut further_blocks) =
            (Buffer::zeroed(scaled_rows, job)?, Buffer::zeroed(rows, job)?);
        let (mut headed, mut heard) = (Buffer::zeroed(scaled_rows, job)?, Buffer::zeroed(scaled_rows, job)?);
        let mut rest = &*listeners.members;
        for (index, block) in listeners.blocks.iter().enumerate() {
            let members = rest.split_off(..block.len as usize).unwrap_or_default();
            let (head_row, head_listens) = (packing.row(members[0]), block.head != head::ROOT);
            further_blocks[head_row] += u32::from(block.head == head::FURTHER_BLOCK);
            if fold.scaled {
                headed[head_row] += u32::from(head_listens);
                let (blocks, heard) = (&mut *blocks, &mut *heard);
                for &member in &members[usize::from(!head_listens)..] {
                    blocks[packing.row(member)] += 1;
                    heard[packing.row(member)] += u64::from(block.len - 1);
                }
            }
            if index % 1024 == 0 {
                job.poll()?;
            }
        }
        for row in 0..scaled_rows {
            heard[row] += bridges_of(listeners.roots[row], blocks[row], headed[row]);
        }
        Ok(Self { blocks, further_blocks, headed, heard })
    }
}

/// In each search a vertex hangs either on a bridge or on a block that it does not head.
#[inline]
fn bridges_of(roots: u32, blocks: u32, headed: u32) -> u64 {
    roots.saturating_sub(blocks - headed).into()
}

/// One thread's scratch space for the rows that listen to one source.
struct Audience {
    /// By row; all zero between sources.
    counts: Buffer<u32>,
    rows: Vec<(u32, f64)>,
    largest: f64,
}

struct Folder<'a> {
    input: Input<'a>,
    packing: Packing,
    listeners: Listeners,
    copies: Copies,
    tallies: Tallies,
}

impl Folder<'_> {
    fn members(&self, block: u32) -> &[u32] {
        let start = &self.copies.start;
        &self.listeners.members[start[block as usize] as usize..start[block as usize + 1] as usize]
    }

    #[inline]
    fn write_sum<T: Real>(&self, source: usize, piece: &mut Piece<4>) -> Result<usize> {
        let Input { graph, loudness, .. } = self.input;
        let value = |vertex: u32| T::round_from(loudness.get(vertex as usize).copied().unwrap_or(1.0));
        let Some(group) = source.checked_sub(graph.num_nodes()) else {
            piece.extend(Layout::<T>::LENGTH, &[1])?;
            piece.extend(Layout::<T>::COLUMN, &[source as u32])?;
            return piece.extend(Layout::VALUE, &[value(source as u32)]).map(|()| 2);
        };
        let vertices =
            self.members(self.copies.distinct[group]).iter().map(|&member| self.packing.vertex(member));
        let len = vertices.len();
        piece.extend(Layout::<T>::LENGTH, &[len as u32])?;
        piece
            .append(Layout::<T>::COLUMN, len)?
            .iter_mut()
            .zip(vertices.clone())
            .for_each(|(slot, vertex)| *slot = vertex);
        piece
            .append(Layout::VALUE, len)?
            .iter_mut()
            .zip(vertices)
            .for_each(|(slot, vertex)| *slot = value(vertex));
        Ok(len)
    }

    #[inline]
    fn write_vertex_audience<T: Real>(
        &self,
        vertex: usize,
        audience: &mut Audience,
        piece: &mut Piece<4>,
    ) -> Result<usize> {
        let (Input { fold, graph, .. }, terms, tallies) = (self.input, self.packing.terms, &self.tallies);
        let (arcs, rows) = (graph.row(vertex as u32), &mut audience.rows);
        rows.resize((arcs.len() + 1) * terms, (0, 0.0));
        let mut len = 0;
        let mut add = |row: usize, count: f64| {
            rows[len] = (row as u32, count);
            len += usize::from(count != 0.0);
        };
        let counts = self.listeners.bridges[arcs.start * terms..arcs.end * terms].chunks_exact(terms);
        for (&listener, counts) in graph.neighbours(vertex as u32).iter().zip(counts) {
            counts
                .iter()
                .enumerate()
                .for_each(|(term, &count)| add(listener as usize * terms + term, count.into()));
        }
        for row in vertex * terms..(vertex + 1) * terms {
            // Every block's sum holds the listener's own state, which the union takes once and scaling leaves out.
            let (roots, further) = (self.listeners.roots[row], f64::from(tallies.further_blocks[row]));
            if fold.scaled {
                let (blocks, headed) = (tallies.blocks[row], tallies.headed[row]);
                let diagonal = f64::from(roots) + f64::from(blocks) - further;
                let counts =
                    [tallies.heard[row] as f64, diagonal, bridges_of(roots, blocks, headed) as f64, further];
                piece.extend(Layout::<T>::EXTRA, &counts.map(log_count))?;
                add(row, -f64::from(blocks));
            } else {
                add(row, f64::from(roots) - further);
            }
        }
        rows.truncate(len);
        self.write_audience::<T>(audience, piece).map(|()| 4 + arcs.len() * terms)
    }

    fn write_block_audience<T: Real>(
        &self,
        group: usize,
        audience: &mut Audience,
        piece: &mut Piece<4>,
    ) -> Result<usize> {
        let first = self.copies.distinct[group];
        let next = |&block: &u32| Some(self.copies.next[block as usize]).filter(|&next| next != NONE);
        let listening = |block: u32| {
            let skipped = usize::from(self.listeners.blocks[block as usize].head == head::ROOT);
            self.members(block)[skipped..].iter().map(|&member| self.packing.row(member))
        };
        let (counts, rows, mut work) = (&mut *audience.counts, &mut audience.rows, 0);
        rows.clear();
        if next(&first).is_none() {
            rows.extend(listening(first).map(|row| (row as u32, 1.0)));
        } else {
            for row in std::iter::successors(Some(first), next).flat_map(listening) {
                if counts[row] == 0 {
                    rows.push((row as u32, 0.0));
                }
                counts[row] += 1;
                work += 1;
            }
            rows.iter_mut()
                .for_each(|(row, count)| *count = std::mem::take(&mut counts[*row as usize]).into());
        }
        self.write_audience::<T>(audience, piece).map(|()| work + audience.rows.len())
    }

    #[inline]
    fn write_audience<T: Real>(&self, audience: &mut Audience, piece: &mut Piece<4>) -> Result<()> {
        let (rows, heard) = (&*audience.rows, &*self.tallies.heard);
        piece.extend(Layout::<T>::LENGTH, &[rows.len() as u32])?;
        piece
            .append(Layout::<T>::COLUMN, rows.len())?
            .iter_mut()
            .zip(rows)
            .for_each(|(slot, entry)| *slot = entry.0);
        let values = piece.append(Layout::VALUE, rows.len())?.iter_mut().zip(rows);
        if self.input.fold.scaled {
            values
                .for_each(|(slot, &(row, count))| *slot = T::round_from(count / heard[row as usize] as f64));
        } else {
            values.for_each(|(slot, entry)| *slot = T::round_from(entry.1));
            audience.largest =
                rows.iter().fold(
                    audience.largest,
                    |most, entry| if entry.1.abs() > most { entry.1.abs() } else { most },
                );
        }
        Ok(())
    }
}
