//! The edges of networkx graphs, read from their dicts. Python takes longer over that than we do over a hash.

use numpy::PyArray1;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyRange, PyTuple};
use sgn_fast::Buffer;

use crate::arrays::to_numpy;
use crate::job::PyJob;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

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

/// The two ends of each edge in turn, and each graph's vertex and edge count in turn, for the disjoint union
/// of `graphs`. Edges come in networkx's order, and their attribute dicts go to `attributes`. Raises
/// `TypeError` unless each `_adj` is made of plain dicts.
#[pyfunction]
pub fn networkx_edges<'py>(
    graphs: &Bound<'py, PyTuple>,
    directed: bool,
    multigraph: bool,
    attributes: Option<&Bound<'py, PyList>>,
    job: &PyJob,
) -> PyResult<(Array<'py, i32>, Array<'py, i64>)> {
    let (py, num_graphs) = (graphs.py(), graphs.len());
    let (mut ends, mut sizes) = job
        .run(py, |job| Ok((Buffer::<[u32; 2]>::empty(job), Buffer::<[u64; 2]>::zeroed(num_graphs, job)?)))?;
    let (mut count, mut first) = (0, 0);
    for (graph, size) in graphs.iter_borrowed().zip(&mut *sizes) {
        let adjacency = graph.getattr(intern!(py, "_adj"))?.cast_into_exact::<PyDict>()?;
        let (numbers, count_before) = (Numbers::of(&adjacency)?, count);
        let mut keep = |edge: [usize; 2], data: Bound<'py, PyAny>| {
            if count == ends.len() {
                job.run(py, |_| ends.make_room(count + 1))?;
            }
            ends[count] = edge.map(|end| (first + end).try_into().unwrap_or(u32::MAX));
            count += 1;
            if count % 65536 == 0 {
                py.check_signals()?;
            }
            attributes.map_or(Ok(()), |attributes| attributes.append(data))
        };
        for (tail, (_, row)) in adjacency.iter().enumerate() {
            for (neighbour, data) in row.cast_into_exact::<PyDict>()? {
                let head = numbers.get(&neighbour)?;
                if !directed && head < tail {
                    continue;
                }
                if multigraph {
                    let parallel = data.cast_into_exact::<PyDict>()?;
                    parallel.iter().try_for_each(|(_, data)| keep([tail, head], data))?;
                } else {
                    keep([tail, head], data)?;
                }
            }
        }
        first += adjacency.len();
        *size = [adjacency.len(), count - count_before].map(|size| size as u64);
    }
    ends.truncate(count);
    Ok((to_numpy(py, ends)?, to_numpy(py, sizes)?))
}
