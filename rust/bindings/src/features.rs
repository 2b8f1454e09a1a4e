//! Features of vertices, cycles and pairs, each as a flat table that Python gives its shape.

use numpy::{PyArray1, PyReadonlyArray1, PyUntypedArray};
use pyo3::prelude::*;
use sgn_fast::{CycleCounts, Roots};

use crate::arrays::{to_numpy, unsigned};
use crate::graph::{PyGraph, with_edges};
use crate::job::PyJob;
use crate::spec::PySpec;

type Counts<'py> = Bound<'py, PyArray1<i64>>;
type Values<'py> = Bound<'py, PyArray1<f64>>;

#[pyfunction]
pub fn vertex_features<'py>(
    graph: &Bound<'py, PyGraph>,
    spec: PySpec,
    roots: Option<PyReadonlyArray1<'py, i32>>,
    job: &PyJob,
) -> PyResult<Values<'py>> {
    let (py, graph, spec) = (graph.py(), &graph.get().0, spec.search()?);
    let roots = roots.as_ref().map(unsigned).transpose()?.map_or(Roots::From(0), Roots::These);
    to_numpy(py, job.run(py, |job| sgn_fast::vertex_features(graph, spec, roots, job))?)
}

#[pyfunction]
pub fn pair_features<'py>(
    graph: &Bound<'py, PyGraph>,
    spec: PySpec,
    pairs: &Bound<'py, PyUntypedArray>,
    symmetric: bool,
    job: &PyJob,
) -> PyResult<Values<'py>> {
    let (py, graph, spec) = (graph.py(), &graph.get().0, spec.search()?);
    let values = with_edges(pairs, |pairs| {
        job.run(py, |job| sgn_fast::pair_features(graph, pairs, spec, symmetric, job))
    })?;
    to_numpy(py, values)
}

#[pyfunction]
pub fn cycle_counts<'py>(
    graph: &Bound<'py, PyGraph>,
    listed: &Bound<'py, PyUntypedArray>,
    max_length: u8,
    max_work: f64,
    job: &PyJob,
) -> PyResult<(Counts<'py>, Counts<'py>)> {
    let (py, graph) = (graph.py(), &graph.get().0);
    let counts = with_edges(listed, |listed| {
        job.run(py, |job| CycleCounts::of(graph, listed, max_length, max_work, job))
    })?;
    Ok((to_numpy(py, counts.vertex)?, to_numpy(py, counts.edge)?))
}
