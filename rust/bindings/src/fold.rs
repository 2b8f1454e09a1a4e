//! The folded aggregate, as arrays that torch can take over.

use numpy::{Element, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use sgn_fast::{Fold, Folded, Real, Rows, Search};

use crate::arrays::to_numpy;
use crate::graph::PyGraph;
use crate::job::PyJob;
use crate::search::Arrays;
use crate::spec::PySpec;

/// Gives `(depth, factors, log_counts, largest)`. A factor is its rows and, or `None`, their transpose.
#[pyfunction]
#[pyo3(signature = (graph, search, job, *, spec, scaled, nearby, transposes, double))]
#[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
pub fn fold<'py>(
    graph: &Bound<'py, PyGraph>,
    search: Option<Arrays<'py>>,
    job: &PyJob,
    spec: PySpec,
    scaled: bool,
    nearby: bool,
    transposes: bool,
    double: bool,
) -> PyResult<Bound<'py, PyTuple>> {
    let (py, graph, search) = (graph.py(), &graph.get().0, search.as_ref().map(Arrays::view).transpose()?);
    let fold = Fold { spec: spec.search()?, scaled, nearby, transposes };
    if double {
        hand_over(py, job.run(py, |job| fold.run::<f64>(graph, search, job))?)
    } else {
        hand_over(py, job.run(py, |job| fold.run::<f32>(graph, search, job))?)
    }
}

fn hand_over<T: Real + Element>(py: Python<'_>, folded: Folded<T>) -> PyResult<Bound<'_, PyTuple>> {
    let arrays = |rows: Rows<T>| -> PyResult<_> {
        Ok((
            to_numpy::<i32>(py, rows.ptr)?,
            to_numpy::<i32>(py, rows.column)?,
            to_numpy::<T>(py, rows.value)?,
        ))
    };
    let factors = (folded.factors.into_iter())
        .map(|factor| Ok((arrays(factor.rows)?, factor.transposed.map(arrays).transpose()?)))
        .collect::<PyResult<Vec<_>>>()?;
    (folded.depth, factors, to_numpy::<T>(py, folded.log_counts)?, folded.largest).into_pyobject(py)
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
    delta: u8,
    job: &PyJob,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let search = search.view()?;
    to_numpy(py, job.run(py, |job| search.to_record(delta, job))?)
}

/// Gives `(delta, mode, root_ptr, vertex, distance, link, target_ptr, target)`.
#[pyfunction]
pub fn from_records<'py>(records: PyReadonlyArray1<'py, i32>, job: &PyJob) -> PyResult<Bound<'py, PyTuple>> {
    let (py, records) = (records.py(), records.as_slice()?);
    let (search, delta) = job.run(py, |job| Search::from_records(records, job))?;
    let (root_ptr, target_ptr) =
        (to_numpy::<i64>(py, search.root_ptr)?, to_numpy::<i64>(py, search.target_ptr)?);
    let (vertex, target) = (to_numpy::<i32>(py, search.vertex)?, to_numpy::<i32>(py, search.target)?);
    let (distance, link) = (to_numpy::<i16>(py, search.distance)?, to_numpy::<i32>(py, search.link)?);
    (delta, search.mode.to_string(), root_ptr, vertex, distance, link, target_ptr, target).into_pyobject(py)
}
