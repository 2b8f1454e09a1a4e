//! The canonical graph, from an `edge_index` of any integer type and strides.

use numpy::ndarray::{ArrayView2, Zip, s};
use numpy::{
    Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use sgn_fast::{Edges, Graph, UncheckedRows, with_simd};

use crate::arrays::unsigned;
use crate::job::PyJob;

struct EdgeIndex<'a, T>(ArrayView2<'a, T>);

impl<T: Copy + Sync + Into<i128>> Edges for EdgeIndex<'_, T> {
    fn count(&self) -> usize {
        self.0.ncols()
    }

    fn ends(&self, index: usize) -> [i128; 2] {
        [0, 1].map(|row| self.0[[row, index]].into())
    }

    fn read(&self, start: usize, sources: &mut [u32], targets: &mut [u32]) {
        for (row, ids) in [sources, targets].into_iter().enumerate() {
            let given = self.0.slice(s![row, start..start + ids.len()]);
            // Masking with the comparison vectorises, where a conversion that can fail does not.
            let narrow = |given: T| {
                let wide = given.into() as u64;
                wide as u32 | u32::from((wide >> 32) as u32 != 0).wrapping_neg()
            };
            match given.as_slice() {
                Some(given) => {
                    with_simd(|| ids.iter_mut().zip(given).for_each(|(id, &given)| *id = narrow(given)))
                }
                None => Zip::from(ids).and(given).for_each(|id, &given| *id = narrow(given)),
            }
        }
    }
}

/// Lends a (2, E) array of aligned, native integers as [`Edges`].
pub fn with_edges<R>(
    edge_index: &Bound<'_, PyUntypedArray>,
    body: impl FnOnce(&dyn Edges) -> PyResult<R>,
) -> PyResult<R> {
    if !matches!(edge_index.shape(), [2, _]) || !edge_index.is_aligned() {
        return Err(PyValueError::new_err("edge_index must be an aligned array of shape (2, E)"));
    }
    macro_rules! try_types {
        ($($integer:ty),*) => {$(
            if let Ok(array) = edge_index.cast::<PyArray2<$integer>>() {
                return body(&EdgeIndex(array.try_readonly()?.as_array()));
            }
        )*};
    }
    try_types!(i64, i32, u32, u64, i16, u16, i8, u8);
    Err(PyTypeError::new_err(format!("edge_index must hold integers, not {}", edge_index.dtype())))
}

#[pyclass(frozen, eq, name = "Graph", module = "sgn_fast._native")]
#[derive(PartialEq)]
pub struct PyGraph(pub Graph);

#[pymethods]
impl PyGraph {
    #[staticmethod]
    fn from_edges(
        edge_index: &Bound<'_, PyUntypedArray>,
        num_nodes: Option<usize>,
        bytes_per_node: usize,
        job: &PyJob,
    ) -> PyResult<Self> {
        let py = edge_index.py();
        with_edges(edge_index, |edges| {
            job.run(py, |job| Graph::from_edges_leaving_room(edges, num_nodes, bytes_per_node, job))
        })
        .map(Self)
    }

    #[staticmethod]
    fn from_csr(
        ptr: PyReadonlyArray1<'_, i64>,
        neighbours: PyReadonlyArray1<'_, i32>,
        job: &PyJob,
    ) -> PyResult<Self> {
        let (offsets, rows) = (unsigned(&ptr)?, unsigned(&neighbours)?);
        job.run(ptr.py(), |job| Graph::from_csr(offsets, rows, job)).map(Self)
    }

    #[staticmethod]
    fn from_pieces(
        num_nodes: usize,
        num_arcs: usize,
        ptr_pieces: &Bound<'_, PyAny>,
        neighbour_pieces: &Bound<'_, PyAny>,
        job: &PyJob,
    ) -> PyResult<Self> {
        let py = ptr_pieces.py();
        let mut rows = job.run(py, |job| UncheckedRows::new(num_nodes, num_arcs, job))?;
        let (offsets, neighbours) = rows.csr_mut();
        fill::<i64>(bytemuck::cast_slice_mut(offsets), ptr_pieces)?;
        fill::<i32>(bytemuck::cast_slice_mut(neighbours), neighbour_pieces)?;
        job.run(py, |job| rows.check(job)).map(Self)
    }

    #[getter]
    fn num_nodes(&self) -> usize {
        self.0.num_nodes()
    }

    #[getter]
    fn num_edges(&self) -> usize {
        self.0.num_edges()
    }

    #[getter]
    fn listed_without_loops(&self) -> bool {
        self.0.list_facts().loopless
    }

    #[getter]
    fn listed_as_rows(&self) -> bool {
        self.0.list_facts().same_as_rows
    }

    #[getter]
    fn listed_both_ways(&self) -> bool {
        self.0.list_facts().symmetric
    }

    #[getter]
    fn ptr<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<i64>>> {
        self.ptr_piece(py, 0, usize::MAX)
    }

    #[getter]
    fn neighbours<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<i32>>> {
        self.neighbours_piece(py, 0, usize::MAX)
    }

    fn ptr_piece<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        stop: usize,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        copy_piece(py, bytemuck::cast_slice(self.0.csr().0), start, stop)
    }

    fn neighbours_piece<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        stop: usize,
    ) -> PyResult<Bound<'py, PyArray1<i32>>> {
        copy_piece(py, bytemuck::cast_slice(self.0.csr().1), start, stop)
    }
}

/// `values[start:stop]` as a copy. Unchecked indexing rests on the graph, and `np.add.at` and torch both write
/// to arrays that are marked read-only.
fn copy_piece<'py, T: Element + Copy>(
    py: Python<'py>,
    values: &[T],
    start: usize,
    stop: usize,
) -> PyResult<Bound<'py, PyArray1<T>>> {
    let piece = values.get(start..stop.min(values.len())).unwrap_or_default();
    // Through NumPy, which raises `MemoryError` where `PyArray1::from_slice` would panic.
    let array = py.import("numpy")?.call_method1("empty", (piece.len(), numpy::dtype::<T>(py)))?;
    let array = array.cast_into::<PyArray1<T>>()?;
    array.try_readwrite()?.as_slice_mut()?.copy_from_slice(piece);
    Ok(array)
}

/// Fills `whole` from an iterable of contiguous arrays.
fn fill<T: Element + Copy>(mut whole: &mut [T], pieces: &Bound<'_, PyAny>) -> PyResult<()> {
    let mismatch = || PyValueError::new_err("the pieces do not add up to the graph's size");
    for piece in pieces.try_iter()? {
        let piece = piece?.cast_into::<PyArray1<T>>()?.try_readonly()?;
        whole.split_off_mut(..piece.len()).ok_or_else(mismatch)?.copy_from_slice(piece.as_slice()?);
    }
    if whole.is_empty() { Ok(()) } else { Err(mismatch()) }
}
