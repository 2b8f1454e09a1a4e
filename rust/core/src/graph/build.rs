//! Turns an edge list into sorted rows. Each thread owns a range of vertices, so nothing is shared.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::csr::{Graph, MAX_NODES, ROW_PADDING};
use super::edges::{CsrEdges, Edges, Reader};
use super::survey::{SortCheck, Survey};
use crate::runtime::{even_ranges, map_parts, part_count, split_by_lengths};
use crate::simd::{LANES, count, pack, vectorised};
use crate::{Buffer, Error, Job, Result};

const STAGE: &str = "building the graph";

impl Graph {
    /// Builds the graph. Each edge counts in both directions; loops and repeats are dropped. Without
    /// `num_nodes`, the largest id is the last vertex.
    pub fn from_edges(edges: impl Edges, num_nodes: Option<usize>, job: &Job) -> Result<Self> {
        Self::from_edges_leaving_room(&edges, num_nodes, 0, job)
    }

    /// Like [`Graph::from_edges`], but fails at once unless `bytes_per_node` more would fit for each vertex.
    /// That catches a stray huge id before gigabytes are spent on the empty rows below it.
    pub fn from_edges_leaving_room(
        edges: &dyn Edges,
        num_nodes: Option<usize>,
        bytes_per_node: usize,
        job: &Job,
    ) -> Result<Self> {
        if let Some(num_nodes) = num_nodes.filter(|&count| count > MAX_NODES) {
            return Err(Error::TooManyNodes(num_nodes));
        }
        let survey = Survey::of(Reader { edges, num_nodes, job })?;
        let num_nodes = num_nodes.unwrap_or(survey.id_bound);
        let node_bytes = num_nodes.saturating_mul(bytes_per_node.saturating_add(size_of::<u64>()));
        job.ensure_memory(node_bytes).map_err(|error| match error {
            Error::OutOfMemory { needed, limit, .. } if num_nodes > 2 * edges.count() => {
                Error::NodesDoNotFit { num_nodes, needed, limit }
            }
            other => other,
        })?;
        let reader = Reader { edges, num_nodes: Some(num_nodes), job };
        let graph = if survey.sorted && survey.symmetric {
            copy_rows(reader, num_nodes)
        } else {
            sort_rows(reader, num_nodes, !survey.symmetric)
        };
        Ok(graph?.with_list_facts(survey.facts()))
    }

    /// Builds the graph from compressed sparse rows, such as [`Graph::csr`] gives.
    pub fn from_csr(offsets: &[u64], neighbours: &[u32], job: &Job) -> Result<Self> {
        Self::from_edges(CsrEdges::new(offsets, neighbours)?, Some(offsets.len() - 1), job)
    }
}

/// For input that is sorted and symmetric, as PyG's is: its targets already are the rows.
fn copy_rows(reader: Reader, num_nodes: usize) -> Result<Graph> {
    let (job, count) = (reader.job, reader.edges.count());
    let mut offsets = Buffer::<u64>::zeroed(num_nodes + 1, job)?;
    let mut neighbours = Buffer::zeroed(count + ROW_PADDING, job)?;
    let owned = even_ranges(num_nodes, part_count(job, count));
    let mut start = 0;
    let edge_ranges: Vec<_> = (owned.clone())
        .map(|vertices| {
            let end = first_edge_from(reader, vertices.end, start..count);
            std::mem::replace(&mut start, end)..end
        })
        .collect();
    let ends = split_by_lengths(&mut offsets[1..], owned.clone().map(|vertices| vertices.len()));
    let rows = split_by_lengths(&mut neighbours, edge_ranges.iter().map(Range::len));
    let parts = owned.zip(edge_ranges.iter().cloned()).zip(ends.zip(rows));
    map_parts(job, STAGE, parts, |((vertices, edges), (ends, rows))| {
        let mut order = SortCheck::default();
        reader.blocks(edges.clone(), |start, sources, targets| {
            order.add(sources, targets);
            rows[start - edges.start..][..targets.len()].copy_from_slice(targets);
            for (end, &source) in (start as u64 + 1..).zip(sources) {
                *ends.get_mut((source as usize).wrapping_sub(vertices.start)).ok_or_else(changed)? = end;
            }
            if order.failed { Err(Error::EdgesChanged) } else { Ok(()) }
        })?;
        let mut reached = edges.start as u64;
        for end in ends {
            reached = reached.max(*end);
            *end = reached;
        }
        Ok(())
    })?;
    if start != count {
        return Err(Error::EdgesChanged);
    }
    // SAFETY: the reader checked each id, and `order` each row, on the copies that were written.
    Ok(unsafe { Graph::from_rows(offsets, neighbours) })
}

#[cold]
fn changed() -> Error {
    Error::EdgesChanged
}

fn first_edge_from(reader: Reader, vertex: usize, mut within: Range<usize>) -> usize {
    while !within.is_empty() {
        let middle = within.start.midpoint(within.end);
        if reader.edges.ends(middle)[0] < vertex as i128 {
            within.start = middle + 1;
        } else {
            within.end = middle;
        }
    }
    within.start
}

/// For any input: a counting sort. `mirror` adds each edge backwards too.
fn sort_rows(reader: Reader, num_nodes: usize, mirror: bool) -> Result<Graph> {
    let job = reader.job;
    // Every part reads the whole list, so parts beyond the threads, or beyond 8, only add reading.
    let parts = match part_count(job, reader.edges.count()) {
        1 => 1,
        parts => parts.min(job.thread_count()).min(8),
    };
    let owned = even_ranges(num_nodes, parts);
    let lengths = owned.clone().map(|vertices| vertices.len());
    let mut offsets = Buffer::<u64>::zeroed(num_nodes + 1, job)?;

    let counting = owned.clone().zip(split_by_lengths(&mut offsets[1..], lengths.clone()));
    let totals = map_parts(job, STAGE, counting, |(vertices, starts)| {
        let counts = &mut *starts;
        visit_arcs(reader, vertices, mirror, move |row, _| counts[row] += 1)?;
        Ok(starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total)) as usize)
    })?;

    let mut neighbours = Buffer::zeroed(totals.iter().sum::<usize>() + ROW_PADDING, job)?;
    let rows = split_by_lengths(&mut neighbours, totals.iter().copied());
    let filling = owned.zip(split_by_lengths(&mut offsets[1..], lengths.clone()).zip(rows));
    let kept = map_parts(job, STAGE, filling, |(vertices, (cursors, rows))| {
        visit_arcs(reader, vertices.clone(), mirror, |row, target| {
            if let Some(slot) = rows.get_mut(cursors[row] as usize) {
                *slot = target;
            }
            cursors[row] += 1;
        })?;
        tidy(vertices.start, cursors, rows, job)
    })?;

    let (mut from, mut to) = (0, 0);
    for (ends, (total, kept)) in
        split_by_lengths(&mut offsets[1..], lengths).zip(totals.into_iter().zip(kept))
    {
        if from != to {
            neighbours.copy_within(from..from + kept, to);
        }
        ends.iter_mut().for_each(|end| *end += to as u64);
        (from, to) = (from + total, to + kept);
    }
    neighbours.truncate(to + ROW_PADDING);
    // SAFETY: each entry is zero or an id that the reader checked, and `tidy` put each row in order.
    Ok(unsafe { Graph::from_rows(offsets, neighbours) })
}

/// Calls `visit(source - owned.start, target)` for each arc that leaves an owned vertex.
fn visit_arcs(
    reader: Reader,
    owned: Range<usize>,
    mirror: bool,
    mut visit: impl FnMut(usize, u32),
) -> Result<()> {
    let mut sift = |sources: &[u32], targets: &[u32]| {
        vectorised!(simd => visit_owned(simd, sources, targets, &owned, &mut visit));
    };
    let read = reader.blocks(0..reader.edges.count(), |_, sources, targets| {
        // In this order, a sorted list that has each edge once, lower end first, gives sorted rows.
        if mirror {
            sift(targets, sources);
        }
        sift(sources, targets);
        Ok(())
    });
    read.map(drop)
}

/// Ownership is a coin toss on shuffled input, so it is decided without a branch.
#[inline(always)]
fn visit_owned(
    simd: impl Simd,
    sources: &[u32],
    targets: &[u32],
    owned: &Range<usize>,
    mut visit: impl FnMut(usize, u32),
) {
    const AT_ONCE: usize = 256;
    let ((source_lanes, last_sources), (target_lanes, last_targets)) =
        (sources.as_chunks(), targets.as_chunks());
    let (mut our_rows, mut our_targets) = ([0; AT_ONCE], [0; AT_ONCE]);
    for (sources, targets) in source_lanes.chunks(AT_ONCE / LANES).zip(target_lanes.chunks(AT_ONCE / LANES)) {
        let mut len = 0;
        for (sources, targets) in sources.iter().zip(targets) {
            let rows = u32x8::load_array_ref(simd, sources) - owned.start as u32;
            let ours = rows.simd_lt(owned.len() as u32);
            // SAFETY: `len` is at most the arcs before these, and with these there are at most `AT_ONCE`.
            unsafe {
                pack(rows, ours, &mut our_rows, len);
                pack(u32x8::load_array_ref(simd, targets), ours, &mut our_targets, len);
            }
            len += count(ours);
        }
        our_rows[..len].iter().zip(&our_targets).for_each(|(&row, &target)| visit(row as usize, target));
    }
    for (&source, &target) in last_sources.iter().zip(last_targets) {
        if owned.contains(&(source as usize)) {
            visit(source as usize - owned.start, target);
        }
    }
}

/// Sorts each row, drops loops and repeats, and closes the gaps. Returns how many arcs are left.
fn tidy(first_vertex: usize, ends: &mut [u64], rows: &mut [u32], job: &Job) -> Result<usize> {
    let (mut start, mut kept) = (0, 0);
    for (vertex, end) in (first_vertex as u32..).zip(ends) {
        let row = start..*end as usize;
        rows.get_mut(row.clone()).ok_or_else(changed)?.sort_unstable();
        if row.start >> 20 != row.end >> 20 {
            job.poll()?;
        }
        let mut previous = u32::MAX;
        start = row.end;
        for at in row {
            let target = rows[at];
            rows[kept] = target;
            kept += usize::from((target != previous) & (target != vertex));
            previous = target;
        }
        *end = kept as u64;
    }
    Ok(kept)
}
