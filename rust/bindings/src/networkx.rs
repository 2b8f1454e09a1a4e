//! The edges of networkx graphs, read from their dicts. Python takes longer over that than we do over a hash.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyRange};
use sgn_fast::Buffer;

use crate::arrays::to_numpy;
use crate::job::PyJob;

/// Each node's number within its graph.
enum Numbers<'py> {
    /// The nodes are the integers from 0 up to this, in order.
    Own(usize),
    ByName(Bound<'py, PyDict>),
}

impl<'py> Numbers<'py> {
    fn of(adjacency: &Bound<'py, PyDict>) -> PyResult<Self> {
        let mut nodes = adjacency.iter().enumerate();
        if nodes.all(|(number, (node, _))| as_index(&node) == Some(number)) {
            return Ok(Self::Own(adjacency.len()));
        }
        let numbers = PyDict::new(adjacency.py());
        adjacency.iter().enumerate().try_for_each(|(number, (node, _))| numbers.set_item(node, number))?;
        Ok(Self::ByName(numbers))
    }

    fn get(&self, node: &Bound<'py, PyAny>) -> PyResult<usize> {
        match self {
            Self::Own(count) => match as_index(node) {
                Some(number) if number < *count => Ok(number),
                // A neighbour may be another object that equals its node, such as 1.0 for 1.
                _ => PyRange::new(node.py(), 0, *count as isize)?.call_method1("index", (node,))?.extract(),
            },
            Self::ByName(numbers) => numbers.as_any().get_item(node)?.extract(),
        }
    }
}

fn as_index(node: &Bound<'_, PyAny>) -> Option<usize> {
    node.cast_exact::<PyInt>().ok()?.extract::<isize>().ok()?.try_into().ok()
}

/// The two ends of each edge in turn, for the disjoint union of graphs given as dicts of dicts. The edges come
/// in networkx's order, and their attribute dicts go to `attributes`. Raises `TypeError` at another mapping.
#[pyfunction]
pub fn networkx_edges<'py>(
    adjacencies: &Bound<'py, PyList>,
    directed: bool,
    multigraph: bool,
    attributes: Option<&Bound<'py, PyList>>,
    job: &PyJob,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let py = adjacencies.py();
    let (mut ends, mut count, mut first) = (job.run(py, |job| Ok(Buffer::<[u64; 2]>::empty(job)))?, 0, 0);
    let mut keep = |edge: [usize; 2], data: Bound<'py, PyAny>| {
        if count == ends.len() {
            job.run(py, |_| ends.make_room(count + 1))?;
        }
        ends[count] = edge.map(|end| end as u64);
        count += 1;
        if count % 65536 == 0 {
            py.check_signals()?;
        }
        attributes.map_or(Ok(()), |attributes| attributes.append(data))
    };
    for adjacency in adjacencies {
        let adjacency = adjacency.cast_into_exact::<PyDict>()?;
        let numbers = Numbers::of(&adjacency)?;
        for (tail, (_, row)) in adjacency.iter().enumerate() {
            for (neighbour, data) in row.cast_into_exact::<PyDict>()? {
                let head = numbers.get(&neighbour)?;
                let edge = [first + tail, first + head];
                match (directed || tail <= head, multigraph) {
                    (false, _) => {}
                    (true, false) => keep(edge, data)?,
                    (true, true) => {
                        data.cast_into_exact::<PyDict>()?.iter().try_for_each(|(_, data)| keep(edge, data))?
                    }
                }
            }
        }
        first += adjacency.len();
    }
    ends.truncate(count);
    to_numpy(py, ends)
}
