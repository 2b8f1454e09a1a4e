//! The canonical graph, from an `edge_index` of any integer type and strides.

use numpy::ndarray::{ArrayView1, ArrayView2, Zip, s};
use numpy::{
    Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use sgn_fast::{Edges, Graph, with_simd};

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

    #[getter]
    fn num_nodes(&self) -> usize {
        self.0.num_nodes()
    }

    #[getter]
    fn num_edges(&self) -> usize {
        self.0.num_edges()
    }

    #[getter]
    fn ptr<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyArray1<i64>>> {
        read_only(this, |graph| bytemuck::cast_slice(graph.csr().0))
    }

    #[getter]
    fn neighbours<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyArray1<i32>>> {
        read_only(this, |graph| bytemuck::cast_slice(graph.csr().1))
    }
}

/// Read-only, since unchecked indexing rests on the graph. NumPy refuses to make such an array writable again.
fn read_only<'py, T: Element>(
    graph: &Bound<'py, PyGraph>,
    part: fn(&Graph) -> &[T],
) -> PyResult<Bound<'py, PyArray1<T>>> {
    let view = ArrayView1::from(part(&graph.get().0));
    // SAFETY: the class is frozen, so its buffers stay in place while the array holds it as its base.
    let array = unsafe { PyArray1::borrow_from_array(&view, graph.clone().into_any()) };
    // `make_nonwriteable` needs an exclusive borrow, which fails while another thread reads this graph's arrays.
    array.call_method1(intern!(graph.py(), "setflags"), (false,))?;
    Ok(array)
}
