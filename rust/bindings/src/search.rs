//! Searches, and queries on their arrays.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use sgn_fast::{Estimate, Roots, Search, SearchView};

use crate::arrays::{to_numpy, unsigned};
use crate::graph::PyGraph;
use crate::job::PyJob;
use crate::spec::{PySpec, parse_mode};

/// The given roots from index `skip` on; without any, the vertices from `skip` on.
fn remaining<'a>(roots: Option<&'a PyReadonlyArray1<'_, i32>>, skip: usize) -> PyResult<Roots<'a>> {
    Ok(match roots {
        Some(roots) => Roots::These(unsigned(roots)?.get(skip..).unwrap_or_default()),
        None => Roots::From(skip.try_into()?),
    })
}

#[pyfunction]
#[pyo3(signature = (graph, spec, roots, job, skip = 0, max_bytes = None))]
pub fn search<'py>(
    graph: &Bound<'py, PyGraph>,
    spec: PySpec,
    roots: Option<PyReadonlyArray1<'py, i32>>,
    job: &PyJob,
    skip: usize,
    max_bytes: Option<usize>,
) -> PyResult<Bound<'py, PyTuple>> {
    let (py, graph, spec, roots) =
        (graph.py(), &graph.get().0, spec.search()?, remaining(roots.as_ref(), skip)?);
    let found = job.run(py, |job| match max_bytes {
        None => Search::from_roots(graph, spec, roots, job),
        Some(max_bytes) => Search::chunk(graph, spec, roots, max_bytes, job),
    })?;
    (
        to_numpy::<i32>(py, found.roots)?,
        to_numpy::<i64>(py, found.root_ptr)?,
        to_numpy::<i32>(py, found.vertex)?,
        to_numpy::<i16>(py, found.distance)?,
        to_numpy::<i32>(py, found.link)?,
        to_numpy::<i64>(py, found.target_ptr)?,
        to_numpy::<i32>(py, found.target)?,
    )
        .into_pyobject(py)
}

#[pyfunction]
pub fn estimate(
    graph: &Bound<'_, PyGraph>,
    spec: PySpec,
    roots: Option<PyReadonlyArray1<'_, i32>>,
    job: &PyJob,
) -> PyResult<(usize, usize, f64)> {
    let (py, graph, spec, roots) =
        (graph.py(), &graph.get().0, spec.search()?, remaining(roots.as_ref(), 0)?);
    let estimate = job.run(py, |job| Estimate::of(graph, spec, roots, job))?;
    Ok((estimate.pairs, estimate.bytes, estimate.standard_error))
}

/// A `max_degree` under which the search would take less than `room` bytes, if there is one.
#[pyfunction]
pub fn fitting_cap(
    graph: &Bound<'_, PyGraph>,
    spec: PySpec,
    roots: Option<PyReadonlyArray1<'_, i32>>,
    room: usize,
    job: &PyJob,
) -> PyResult<Option<u32>> {
    let (py, graph, spec, roots) =
        (graph.py(), &graph.get().0, spec.search()?, remaining(roots.as_ref(), 0)?);
    job.run(py, |job| Search::fitting_cap(graph, spec, roots, room, job))
}

/// The arrays of any object with a result's attributes.
#[derive(FromPyObject)]
pub struct Arrays<'py> {
    mode: String,
    root_ptr: PyReadonlyArray1<'py, i64>,
    vertex: PyReadonlyArray1<'py, i32>,
    distance: PyReadonlyArray1<'py, i16>,
    link: PyReadonlyArray1<'py, i32>,
    target_ptr: PyReadonlyArray1<'py, i64>,
    target: PyReadonlyArray1<'py, i32>,
}

impl Arrays<'_> {
    pub fn view(&self) -> PyResult<SearchView<'_>> {
        Ok(SearchView {
            mode: parse_mode(&self.mode)?,
            root_ptr: unsigned(&self.root_ptr)?,
            vertex: unsigned(&self.vertex)?,
            distance: unsigned(&self.distance)?,
            link: self.link.as_slice()?,
            target_ptr: unsigned(&self.target_ptr)?,
            target: unsigned(&self.target)?,
        })
    }
}

type Ids<'py> = Bound<'py, PyArray1<i32>>;
type Offsets<'py> = Bound<'py, PyArray1<i64>>;

#[pyfunction]
pub fn eta<'py>(
    py: Python<'py>,
    search: Arrays<'py>,
    root_index: usize,
    vertex: u32,
) -> PyResult<Option<Ids<'py>>> {
    let eta =
        search.view()?.eta(root_index, vertex).map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(eta.map(|eta| PyArray1::from_slice(py, bytemuck::cast_slice(&eta))))
}

#[pyfunction]
pub fn eta_csr<'py>(
    py: Python<'py>,
    search: Arrays<'py>,
    job: &PyJob,
) -> PyResult<(Offsets<'py>, Offsets<'py>)> {
    let view = search.view()?;
    let (ptr, index) = job.run(py, |job| view.eta_csr(job))?;
    Ok((to_numpy(py, ptr)?, to_numpy(py, index)?))
}

#[pyfunction]
pub fn block_tree<'py>(
    py: Python<'py>,
    search: Arrays<'py>,
    job: &PyJob,
) -> PyResult<(Offsets<'py>, Offsets<'py>)> {
    let view = search.view()?;
    let (above, block) = job.run(py, |job| view.block_tree(job))?;
    Ok((to_numpy(py, above)?, to_numpy(py, block)?))
}

#[pyfunction]
pub fn cut_vertices<'py>(py: Python<'py>, search: Arrays<'py>, job: &PyJob) -> PyResult<Ids<'py>> {
    let view = search.view()?;
    to_numpy(py, job.run(py, |job| view.cut_vertices(job))?)
}

/// The ends of each cut edge in turn.
#[pyfunction]
pub fn cut_edges<'py>(py: Python<'py>, search: Arrays<'py>, job: &PyJob) -> PyResult<Ids<'py>> {
    let view = search.view()?;
    to_numpy(py, job.run(py, |job| view.cut_edges(job))?)
}
