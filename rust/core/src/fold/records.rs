//! A search as one flat `i32` record, which PyG can batch, save and move without knowing what it is.
//!
//! A record is a header of (format, δ, mode, vertices, pairs, targets); each root's number of pairs; each
//! root's number of targets; and the search's `vertex`, `distance`, `link` and `target`. A batch of graphs
//! is their records end to end. Users keep records on disk, so format 1 must stay readable.
//!
//! Format 2 is for a search with a cap on hubs, and has that cap as a seventh number of the header.

use super::matrix::check_size;
use crate::{Buffer, Error, Job, Mode, Result, Search, SearchView, Spec};

const DAMAGED: Error = Error::BadRecords("it was cut, padded or converted after AddSearch attached it");

impl SearchView<'_> {
    /// The record of a search from all vertices, in order, with these settings.
    pub fn to_record(&self, spec: Spec, job: &Job) -> Result<Buffer<i32>> {
        let sizes = [self.num_roots(), check_size(self.vertex.len())?, check_size(self.target.len())?];
        let cap = spec.max_degree.map(|cap| cap as i32);
        let header = [1 + i32::from(cap.is_some()), spec.delta.into(), i32::from(self.mode == Mode::Dfs)]
            .into_iter()
            .chain(sizes.map(|size| size as i32))
            .chain(cap);
        let len = header.clone().count() + 2 * sizes[0] + 3 * sizes[1] + sizes[2];
        let counts = [self.root_ptr, self.target_ptr]
            .map(|ptr| ptr.windows(2).map(|ends| ends[1].wrapping_sub(ends[0]) as i32));
        let values = (header.chain(counts.into_iter().flatten()))
            .chain(self.vertex.iter().map(|&vertex| vertex as i32))
            .chain(self.distance.iter().map(|&distance| distance.into()))
            .chain(self.link.iter().copied())
            .chain(self.target.iter().map(|&target| target as i32));
        let mut record = Buffer::zeroed(len, job)?;
        values.enumerate().for_each(|(index, value)| record[index] = value);
        Ok(record)
    }
}

impl Search {
    /// The search of the disjoint union of the graphs in `records`, and its settings.
    pub fn from_records(mut records: &[i32], job: &Job) -> Result<(Self, Spec)> {
        let (mut graphs, mut settings) = (Vec::new(), None);
        while !records.is_empty() {
            let mut take =
                |len: i32| usize::try_from(len).ok().and_then(|len| records.split_off(..len)).ok_or(DAMAGED);
            let &[format, delta, mode, nodes, pairs, targets] = take(6)? else {
                return Err(DAMAGED);
            };
            let max_degree = match format {
                1 => None,
                2 => Some(take(1)?[0] as u32),
                _ => {
                    return Err(Error::BadRecords(
                        "its format is not 1 or 2, so it is damaged or from a later sgn_fast",
                    ));
                }
            };
            let mode = if mode == 0 { Mode::Bfs } else { Mode::Dfs };
            let spec = Spec { delta: delta.try_into().map_err(|_| DAMAGED)?, mode, max_degree };
            if *settings.get_or_insert(spec) != spec {
                return Err(Error::BadRecords(
                    "it mixes graphs searched with different delta, mode or max_degree",
                ));
            }
            graphs.push([
                take(nodes)?,
                take(nodes)?,
                take(pairs)?,
                take(pairs)?,
                take(pairs)?,
                take(targets)?,
            ]);
        }

        let spec = settings.ok_or(DAMAGED)?;
        let total = |column: usize| graphs.iter().map(|graph| graph[column].len()).sum::<usize>();
        let offsets = |column: usize| -> Result<Buffer<u64>> {
            let (mut ptr, mut end) = (Buffer::zeroed(total(column) + 1, job)?, 0);
            for (slot, &count) in ptr[1..].iter_mut().zip(graphs.iter().flat_map(|graph| graph[column])) {
                end += u64::from(count as u32);
                *slot = end;
            }
            Ok(ptr)
        };
        let search = Self {
            mode: spec.mode,
            roots: Buffer::collect(0..check_size(total(0))? as u32, job)?,
            root_ptr: offsets(0)?,
            target_ptr: offsets(1)?,
            vertex: joined(&graphs, 2, job, |vertex, first| (vertex as u32).wrapping_add(first))?,
            distance: joined(&graphs, 3, job, |distance, _| distance as u16)?,
            link: joined(&graphs, 4, job, |link, _| link)?,
            target: joined(&graphs, 5, job, |target, _| target as u32)?,
        };
        Ok((search, spec))
    }
}

/// One column of all graphs. `convert` also gets the graph's first vertex.
fn joined<T: bytemuck::Pod>(
    graphs: &[[&[i32]; 6]],
    column: usize,
    job: &Job,
    convert: impl Fn(i32, u32) -> T,
) -> Result<Buffer<T>> {
    let mut all = Buffer::zeroed(graphs.iter().map(|graph| graph[column].len()).sum(), job)?;
    let (mut start, mut first_vertex) = (0, 0);
    for graph in graphs {
        all[start..]
            .iter_mut()
            .zip(graph[column])
            .for_each(|(slot, &value)| *slot = convert(value, first_vertex));
        (start, first_vertex) = (start + graph[column].len(), first_vertex + graph[0].len() as u32);
    }
    Ok(all)
}
