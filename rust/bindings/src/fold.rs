//! The folded aggregate, as arrays that torch can take over.

use std::num::NonZeroU32;

use numpy::{Element, PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple};
use sgn_fast::{
    BatchSampler, Chunk, Error, Factor, Fanout, Fold, Job, LayerSource, MatrixView, NumberedPairs, Real,
    Search, SearchView, SparseMatrix, StoredParts,
};

use crate::arrays::{to_numpy, unsigned};
use crate::graph::PyGraph;
use crate::job::PyJob;
use crate::search::Arrays;
use crate::spec::{PySpec, parse_mode};

/// Python's `FoldSettings`.
#[derive(FromPyObject)]
pub struct Settings {
    spec: PySpec,
    scaled: bool,
    nearby: bool,
    double: bool,
    transposes: bool,
    factored: Option<bool>,
    all_terms: bool,
    fanout: Option<NonZeroU32>,
    seed: u64,
}

impl Settings {
    fn fold(&self) -> PyResult<Fold> {
        let &Self { scaled, nearby, transposes, factored, all_terms, seed, .. } = self;
        let fanout = self.fanout.map(|size| Fanout { size, seed });
        Ok(Fold { spec: self.spec.search()?, scaled, nearby, transposes, factored, all_terms, fanout })
    }
}

/// Gives `(depth, factors, log_counts, largest)`. A factor is its rows and, or `None`, their transpose. `parts`
/// yields the pieces of a stored search.
#[pyfunction]
pub fn fold<'py>(
    graph: &Bound<'py, PyGraph>,
    parts: Option<Py<PyIterator>>,
    settings: Settings,
    job: &PyJob,
) -> PyResult<Bound<'py, PyTuple>> {
    let fold_as = if settings.double { fold_as::<f64> } else { fold_as::<f32> };
    fold_as(graph, parts, settings.fold()?, job)
}

fn fold_as<'py, T: Real + Element>(
    graph: &Bound<'py, PyGraph>,
    parts: Option<Py<PyIterator>>,
    fold: Fold,
    job: &PyJob,
) -> PyResult<Bound<'py, PyTuple>> {
    let (py, graph) = (graph.py(), &graph.get().0);
    let folded = run_with_callbacks(py, job, |job, python| {
        let Some(parts) = &parts else { return fold.run::<T>(graph, None, job) };
        let stored: StoredParts = &mut |visit| {
            while let Some(outcome) = python.call(|py| {
                let Some(part) = parts.bind(py).clone().next() else { return Ok(None) };
                let arrays: Arrays = part?.extract()?;
                let view: SearchView = arrays.view()?;
                Ok(Some(py.detach(|| visit(view))))
            })? {
                outcome?;
            }
            Ok(())
        };
        fold.run::<T>(graph, Some(stored), job)
    })?;
    let factors = factor_arrays(py, folded.factors)?;
    (folded.depth, factors, to_numpy::<T>(py, folded.log_counts)?, folded.largest).into_pyobject(py)
}

/// Calls `add_sums(first, factors)` and then `take_rows(rows, log_counts)` with each chunk. Gives the largest
/// coefficient.
#[pyfunction]
pub fn fold_in_chunks(
    graph: &Bound<'_, PyGraph>,
    settings: Settings,
    chunk_bytes: usize,
    callbacks: (Py<PyAny>, Py<PyAny>),
    job: &PyJob,
) -> PyResult<f64> {
    let stream_as = if settings.double { stream_as::<f64> } else { stream_as::<f32> };
    stream_as(graph, settings.fold()?, chunk_bytes, callbacks, job)
}

fn stream_as<T: Real + Element>(
    graph: &Bound<'_, PyGraph>,
    fold: Fold,
    chunk_bytes: usize,
    (add_sums, take_rows): (Py<PyAny>, Py<PyAny>),
    job: &PyJob,
) -> PyResult<f64> {
    let (py, graph) = (graph.py(), &graph.get().0);
    run_with_callbacks(py, job, |job, python| {
        fold.stream::<T>(graph, chunk_bytes, job, &mut |chunk| {
            python.call(|py| match chunk {
                Chunk::Sums { first, factors } => {
                    let factors = factors.into_iter().map(|matrix| matrix_arrays(py, matrix));
                    add_sums.call1(py, (first, factors.collect::<PyResult<Vec<_>>>()?)).map(drop)
                }
                Chunk::Rows { rows, log_counts } => {
                    take_rows.call1(py, (matrix_arrays(py, rows)?, to_numpy::<T>(py, log_counts)?)).map(drop)
                }
            })
        })
    })
}

/// The way back into Python from work that runs without the GIL. It keeps what Python raised.
struct Callbacks(Option<PyErr>);

impl Callbacks {
    fn call<R>(&mut self, body: impl FnOnce(Python) -> PyResult<R>) -> sgn_fast::Result<R> {
        Python::try_attach(body).ok_or(Error::Interrupted)?.map_err(|error| {
            self.0 = Some(error);
            Error::Interrupted
        })
    }
}

fn run_with_callbacks<R: Send>(
    py: Python<'_>,
    job: &PyJob,
    work: impl FnOnce(&Job, &mut Callbacks) -> sgn_fast::Result<R> + Send,
) -> PyResult<R> {
    let mut callbacks = Callbacks(None);
    let result = job.run(py, |job| work(job, &mut callbacks));
    callbacks.0.map_or(result, Err)
}

type MatrixArrays<'py, T> = (Bound<'py, PyArray1<i32>>, Bound<'py, PyArray1<i32>>, Bound<'py, PyArray1<T>>);

fn matrix_arrays<T: Real + Element>(
    py: Python<'_>,
    matrix: SparseMatrix<T>,
) -> PyResult<MatrixArrays<'_, T>> {
    Ok((to_numpy(py, matrix.ptr)?, to_numpy(py, matrix.column)?, to_numpy(py, matrix.value)?))
}

fn factor_arrays<T: Real + Element>(
    py: Python<'_>,
    factors: Vec<Factor<T>>,
) -> PyResult<Vec<Bound<'_, PyTuple>>> {
    let arrays = |Factor { rows, transposed }| {
        (matrix_arrays(py, rows)?, transposed.map(|matrix| matrix_arrays(py, matrix)).transpose()?)
            .into_pyobject(py)
    };
    factors.into_iter().map(arrays).collect()
}

type BorrowedMatrix<'py, T> =
    (PyReadonlyArray1<'py, i32>, PyReadonlyArray1<'py, i32>, PyReadonlyArray1<'py, T>);
/// For each layer, the factors and the fanout.
type BorrowedLayers<'py, T> = Vec<(Vec<BorrowedMatrix<'py, T>>, Option<NonZeroU32>)>;

#[derive(FromPyObject)]
pub enum Layers<'py> {
    Single(BorrowedLayers<'py, f32>),
    Double(BorrowedLayers<'py, f64>),
}

/// Gives `(vertices, layers)`, a layer being `(factors, neighbours)`. `settings` is `(mode, terms,
/// add_neighbours, seed)`.
#[pyfunction]
pub fn sample_batch<'py>(
    graph: &Bound<'py, PyGraph>,
    seeds: PyReadonlyArray1<'py, i32>,
    layers: Layers<'py>,
    settings: (String, usize, bool, u64),
    mut scratch: PyReadwriteArray1<'py, i32>,
    job: &PyJob,
) -> PyResult<Bound<'py, PyTuple>> {
    let (mode, terms, add_neighbours, seed) = settings;
    let sampler =
        BatchSampler { graph: &graph.get().0, mode: parse_mode(&mode)?, terms, add_neighbours, seed };
    let (seeds, scratch) = (unsigned(&seeds)?, bytemuck::cast_slice_mut(scratch.as_slice_mut()?));
    match layers {
        Layers::Single(layers) => sample_as(graph.py(), sampler, seeds, &layers, scratch, job),
        Layers::Double(layers) => sample_as(graph.py(), sampler, seeds, &layers, scratch, job),
    }
}

fn sample_as<'py, T: Real + Element>(
    py: Python<'py>,
    sampler: BatchSampler,
    seeds: &[u32],
    layers: &BorrowedLayers<'py, T>,
    scratch: &mut [u32],
    job: &PyJob,
) -> PyResult<Bound<'py, PyTuple>> {
    let mut sources = Vec::new();
    for (factors, fanout) in layers {
        let factors = factors.iter().map(|(ptr, column, value)| {
            Ok(MatrixView { ptr: unsigned(ptr)?, column: unsigned(column)?, value: value.as_slice()? })
        });
        sources.push(LayerSource { factors: factors.collect::<PyResult<_>>()?, fanout: *fanout });
    }
    let batch = job.run(py, |job| sampler.sample(seeds, &sources, scratch, job))?;
    let layers = (batch.layers.into_iter())
        .map(|layer| Ok((factor_arrays(py, layer.factors)?, matrix_arrays(py, layer.neighbours)?)));
    (to_numpy::<i32>(py, batch.vertices)?, layers.collect::<PyResult<Vec<_>>>()?).into_pyobject(py)
}

/// For each vertex, a bound on the depth of the balls in its component.
#[pyfunction]
pub fn depth_bounds<'py>(
    graph: &Bound<'py, PyGraph>,
    spec: PySpec,
    job: &PyJob,
) -> PyResult<Bound<'py, PyArray1<u8>>> {
    let (py, graph, spec) = (graph.py(), &graph.get().0, spec.search()?);
    to_numpy(py, job.run(py, |job| sgn_fast::depth_bounds(graph, spec, job))?)
}

/// A hash of the graph's rows in two halves, and its weaker checksum.
#[pyfunction]
pub fn fingerprint(graph: &Bound<'_, PyGraph>) -> ([i64; 2], u64) {
    let rows = &graph.get().0;
    graph.py().detach(|| (sgn_fast::fingerprint(rows).map(u64::cast_signed), sgn_fast::edge_checksum(rows)))
}

/// Gives `(vertex, level_sizes, arcs, members, num_blocks)`, with the two ends of an arc or member side by side.
#[pyfunction]
pub fn number_pairs<'py>(
    py: Python<'py>,
    search: Arrays<'py>,
    delta: u8,
    job: &PyJob,
) -> PyResult<Bound<'py, PyTuple>> {
    let search = search.view()?;
    let NumberedPairs { vertex, level_sizes, arcs, members, num_blocks } =
        job.run(py, |job| NumberedPairs::new(search, delta, job))?;
    let (arcs, members) = (to_numpy::<i32>(py, arcs)?, to_numpy::<i32>(py, members)?);
    (to_numpy::<i32>(py, vertex)?, level_sizes, arcs, members, num_blocks).into_pyobject(py)
}

/// Raises `ValueError` unless `search` is of exactly this graph, from all its vertices in order.
#[pyfunction]
pub fn check_search(graph: &Bound<'_, PyGraph>, search: Arrays<'_>, job: &PyJob) -> PyResult<()> {
    let (py, graph, search) = (graph.py(), &graph.get().0, search.view()?);
    job.run(py, |_| search.check_against(graph))
}

#[pyfunction]
pub fn to_record<'py>(
    py: Python<'py>,
    search: Arrays<'py>,
    spec: PySpec,
    job: &PyJob,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let (search, spec) = (search.view()?, spec.search()?);
    to_numpy(py, job.run(py, |job| search.to_record(spec, job))?)
}

/// Gives `(delta, mode, max_degree, root_ptr, vertex, distance, link, target_ptr, target)`.
#[pyfunction]
pub fn from_records<'py>(records: PyReadonlyArray1<'py, i32>, job: &PyJob) -> PyResult<Bound<'py, PyTuple>> {
    let (py, records) = (records.py(), records.as_slice()?);
    let (search, spec) = job.run(py, |job| Search::from_records(records, job))?;
    let (root_ptr, target_ptr) =
        (to_numpy::<i64>(py, search.root_ptr)?, to_numpy::<i64>(py, search.target_ptr)?);
    let (vertex, target) = (to_numpy::<i32>(py, search.vertex)?, to_numpy::<i32>(py, search.target)?);
    let (distance, link) = (to_numpy::<i16>(py, search.distance)?, to_numpy::<i32>(py, search.link)?);
    let mode = spec.mode.to_string();
    (spec.delta, mode, spec.max_degree, root_ptr, vertex, distance, link, target_ptr, target)
        .into_pyobject(py)
}
