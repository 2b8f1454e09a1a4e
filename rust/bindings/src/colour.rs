//! Labels, colours and hashes.

use numpy::{
    PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyString};
use sgn_fast::{Buffer, Colouring, EdgeKind, EdgeLabels, Error, Hash, Job, Value};

use crate::arrays::{to_numpy, unsigned};
use crate::graph::{PyGraph, with_edges};
use crate::job::PyJob;
use crate::spec::PySpec;

type Longs<'py> = Bound<'py, PyArray1<i64>>;
type Hashes<'py> = Bound<'py, PyArray2<i64>>;

fn hashes_to_numpy(py: Python<'_>, hashes: Buffer<Hash>) -> PyResult<Hashes<'_>> {
    let count = hashes.len();
    to_numpy(py, hashes)?.reshape([count, 2])
}

fn as_hashes<'a>(array: &'a PyReadonlyArray2<i64>) -> PyResult<&'a [Hash]> {
    if array.shape()[1] != 2 || !array.is_c_contiguous() {
        return Err(PyValueError::new_err("hashed labels must be a C-contiguous array of shape (n, 2)"));
    }
    Ok(bytemuck::cast_slice(array.as_slice()?))
}

/// Hashes `count` labels, which an error numbers from `first`.
fn hash_block<'a, Row: IntoIterator<Item = Value<'a>>>(
    first: usize,
    count: usize,
    label: impl Fn(usize) -> Row + Sync,
    job: &Job,
) -> sgn_fast::Result<Buffer<Hash>> {
    sgn_fast::hash_labels(count, label, job).map_err(|error| match error {
        Error::NanLabel(index) => Error::NanLabel(first + index),
        other => other,
    })
}

/// One label for each row of an aligned matrix.
#[pyfunction]
pub fn hash_rows<'py>(rows: &Bound<'py, PyUntypedArray>, first: usize, job: &PyJob) -> PyResult<Hashes<'py>> {
    macro_rules! try_types {
        ($variant:ident: $($number:ty),*) => {$(
            if let Ok(array) = rows.cast::<PyArray2<$number>>() && rows.is_aligned() {
                let array = array.try_readonly()?;
                let view = array.as_array();
                let label = |row| (0..view.ncols()).map(move |column| Value::$variant(view[[row, column]].into()));
                return hashes_to_numpy(rows.py(), job.run(rows.py(), |job| hash_block(first, view.nrows(), label, job))?);
            }
        )*};
    }
    try_types!(Float: f32, f64);
    try_types!(Integer: i64, i32, u8, u64);
    Err(PyTypeError::new_err(format!("cannot hash rows of {}", rows.dtype())))
}

/// One label for each item; or `None` unless each is a plain `int` within 64 bits, `float` or `str`.
#[pyfunction]
pub fn hash_scalars<'py>(
    items: &Bound<'py, PyList>,
    first: usize,
    job: &PyJob,
) -> PyResult<Option<Hashes<'py>>> {
    let (py, items) = (items.py(), items.to_tuple());
    let items: Vec<_> = items.iter_borrowed().collect();
    let values = items.iter().map(|item| {
        if item.is_exact_instance_of::<PyInt>() {
            item.extract::<i64>().ok().map(|number| Value::Integer(number.into()))
        } else if let Ok(text) = (**item).cast_exact::<PyString>() {
            text.to_str().ok().map(Value::Text)
        } else {
            item.cast_exact::<PyFloat>().ok().map(|number| Value::Float(number.value()))
        }
    });
    let Some(values) = values.collect::<Option<Vec<_>>>() else { return Ok(None) };
    let hashes = job.run(py, |job| hash_block(first, values.len(), |index| [values[index]], job))?;
    hashes_to_numpy(py, hashes).map(Some)
}

/// Bytes hold the digits of a number that no float equals.
#[derive(FromPyObject)]
pub enum Atom {
    Float(f64),
    Text(PyBackedStr),
    Ratio(PyBackedBytes),
}

#[pyfunction]
pub fn hash_objects<'py>(
    py: Python<'py>,
    rows: Vec<Vec<Atom>>,
    first: usize,
    job: &PyJob,
) -> PyResult<Hashes<'py>> {
    let label = |row: usize| {
        rows[row].iter().map(|atom| match atom {
            Atom::Float(number) => Value::Float(*number),
            Atom::Text(text) => Value::Text(text),
            Atom::Ratio(digits) => Value::Ratio(str::from_utf8(digits).unwrap_or_default()),
        })
    };
    hashes_to_numpy(py, job.run(py, |job| hash_block(first, rows.len(), label, job))?)
}

/// `directed + 2 * parallel`, for all listed edges or for each.
#[derive(FromPyObject)]
pub enum Kinds<'py> {
    All(u8),
    Each(PyReadonlyArray1<'py, u8>),
}

type Edge = Option<(u32, u32)>;

/// The fields of [`EdgeLabels`], and last an edge whose listings disagree, for which Python has the names.
#[pyfunction]
pub fn read_arcs<'py>(
    graph: &PyGraph,
    edge_index: &Bound<'py, PyUntypedArray>,
    kinds: Kinds<'py>,
    edge_labels: Option<PyReadonlyArray2<'py, i64>>,
    vertex_labels: Option<PyReadonlyArray2<'py, i64>>,
    job: &PyJob,
) -> PyResult<(Option<Hashes<'py>>, Option<Hashes<'py>>, Edge, Edge)> {
    let (common, each) = match &kinds {
        Kinds::All(code) => (*code, &[][..]),
        Kinds::Each(codes) => (0, codes.as_slice()?),
    };
    let kind = |edge: usize| {
        let code = each.get(edge).unwrap_or(&common);
        EdgeKind { directed: code & 1 != 0, parallel: code & 2 != 0 }
    };
    let edge_labels = edge_labels.as_ref().map(as_hashes).transpose()?;
    let vertex_labels = vertex_labels.as_ref().map(as_hashes).transpose()?;
    let py = edge_index.py();
    let read = with_edges(edge_index, |edges| {
        job.run(py, |job| {
            match EdgeLabels::with_kinds(&graph.0, edges, kind, edge_labels, vertex_labels, job) {
                Err(Error::EdgeLabelsDisagree(tail, head)) => Ok(Err((tail, head))),
                other => other.map(Ok),
            }
        })
    })?;
    let to_numpy = |hashes: Option<_>| hashes.map(|hashes| hashes_to_numpy(py, hashes)).transpose();
    Ok(match read {
        Ok(EdgeLabels { vertices, arcs, one_way }) => (to_numpy(vertices)?, to_numpy(arcs)?, one_way, None),
        Err(edge) => (None, None, None, Some(edge)),
    })
}

/// The tuple `(graph, spec, vertex labels, arc labels)`.
#[derive(FromPyObject)]
pub struct Task<'py>(
    Bound<'py, PyGraph>,
    PySpec,
    Option<PyReadonlyArray2<'py, i64>>,
    Option<PyReadonlyArray2<'py, i64>>,
);

impl Task<'_> {
    fn colouring(&self) -> PyResult<Colouring<'_>> {
        let (Self(graph, _, labels, arc_labels), spec) = (self, self.1.colouring()?);
        let mut colouring = Colouring::new(&graph.get().0, spec.delta, spec.mode).max_degree(spec.max_degree);
        if let Some(labels) = labels {
            colouring = colouring.vertex_labels(as_hashes(labels)?);
        }
        if let Some(labels) = arc_labels {
            colouring = colouring.arc_labels(as_hashes(labels)?);
        }
        Ok(colouring)
    }
}

#[pyfunction]
pub fn colours<'py>(
    py: Python<'py>,
    task: Task<'py>,
    rounds: Option<usize>,
    job: &PyJob,
) -> PyResult<Longs<'py>> {
    let colouring = task.colouring()?;
    to_numpy(py, job.run(py, |job| colouring.colours(rounds, job))?)
}

#[pyfunction]
pub fn vertex_hashes<'py>(
    py: Python<'py>,
    task: Task<'py>,
    first_round: usize,
    last_round: usize,
    job: &PyJob,
) -> PyResult<Longs<'py>> {
    let colouring = task.colouring()?;
    to_numpy(py, job.run(py, |job| colouring.vertex_hashes_by_round(first_round..=last_round, job))?)
}

/// Each hash as 16 bytes, most significant first.
fn to_bytes<'py>(py: Python<'py>, hashes: &[Hash]) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, size_of_val(hashes), |bytes| {
        let slots = bytes.chunks_exact_mut(size_of::<Hash>());
        slots.zip(hashes).for_each(|(slot, hash)| slot.copy_from_slice(&hash.to_u128().to_be_bytes()));
        Ok(())
    })
}

#[pyfunction]
pub fn graph_hash<'py>(
    py: Python<'py>,
    task: Task<'py>,
    rounds: Option<usize>,
    job: &PyJob,
) -> PyResult<Bound<'py, PyBytes>> {
    let colouring = task.colouring()?;
    to_bytes(py, &[job.run(py, |job| colouring.graph_hash(rounds, job))?])
}

#[pyfunction]
pub fn graph_hashes<'py>(
    task: Task<'py>,
    batch: PyReadonlyArray1<'py, i32>,
    num_graphs: usize,
    rounds: Option<usize>,
    job: &PyJob,
) -> PyResult<Bound<'py, PyBytes>> {
    let (py, colouring, batch) = (batch.py(), task.colouring()?, unsigned(&batch)?);
    to_bytes(py, &job.run(py, |job| colouring.graph_hashes(batch, num_graphs, rounds, job))?)
}
