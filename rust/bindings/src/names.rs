//! Numbering the names in Arrow's string buffers.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use sgn_fast::Names;

use crate::arrays::to_numpy;
use crate::job::PyJob;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass(frozen, name = "Names", module = "sgn_fast._native")]
pub struct PyNames(Names);

#[pymethods]
impl PyNames {
    #[new]
    fn new(py: Python<'_>, job: &PyJob) -> PyResult<Self> {
        job.run(py, Names::new).map(Self)
    }

    /// The code of each name. Several threads may call this at once.
    fn add<'py>(
        &self,
        py: Python<'py>,
        offsets: PyReadonlyArray1<i64>,
        data: PyReadonlyArray1<u8>,
        job: &PyJob,
    ) -> PyResult<Array<'py, i32>> {
        let (offsets, data) = (offsets.as_slice()?, data.as_slice()?);
        to_numpy(py, job.run(py, |job| self.0.add(offsets, data, job))?)
    }

    /// Each code's rank, then the offsets and bytes of the sorted names.
    fn sorted<'py>(
        &self,
        py: Python<'py>,
        job: &PyJob,
    ) -> PyResult<(Array<'py, i32>, Array<'py, i64>, Array<'py, u8>)> {
        let sorted = job.run(py, |job| self.0.sorted(job))?;
        Ok((to_numpy(py, sorted.ranks)?, to_numpy(py, sorted.offsets)?, to_numpy(py, sorted.bytes)?))
    }
}
