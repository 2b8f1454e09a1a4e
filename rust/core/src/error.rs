//! Everything that can go wrong, each with the value and the rule that it breaks.

use std::fmt;

use crate::{MAX_NODES, Mode};

/// The result of any fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("edge {edge} has vertex id {id}, but ids run from 0 to {}", MAX_NODES - 1)]
    IdOutOfRange { edge: usize, id: i128 },
    #[error("edge {edge} has vertex id {id}, but ids must be below num_nodes={num_nodes}")]
    IdPastNumNodes { edge: usize, id: i128, num_nodes: usize },
    #[error("num_nodes is {0}, but a graph has at most {MAX_NODES} vertices")]
    TooManyNodes(usize),
    #[error("root {root} is no vertex: ids must be below num_nodes={num_nodes}")]
    RootOutOfRange { root: u32, num_nodes: usize },
    #[error("delta is 0, but it runs from 1 to 255")]
    ZeroDelta,
    #[error("the edges changed while they were being read")]
    EdgesChanged,
    #[error("{what} needs mode \"{needed}\"")]
    WrongMode { what: &'static str, needed: Mode },
    #[error("there are {given} {what}, but {needed} are needed")]
    WrongCount { what: &'static str, given: usize, needed: usize },
    #[error("label {0} holds NaN, which equals nothing, not even itself")]
    NanLabel(usize),
    #[error("the edge ({0}, {1}) is listed with two different labels, but all its listings must agree")]
    EdgeLabelsDisagree(u32, u32),
    #[error("mode \"dfs\" takes no edge labels, since its η is not made of edges; use \"bfs\" or \"edge\"")]
    EdgeLabelsInDfs,
    #[error("the batch names graph {graph}, but there are only {num_graphs}")]
    GraphOutOfRange { graph: u32, num_graphs: usize },
    #[error("the edge {edge:?} crosses the batch: its ends are in the graphs {graphs:?}")]
    EdgeCrossesBatch { edge: (u32, u32), graphs: (usize, usize) },
    #[error("the arrays are inconsistent: {0}")]
    Inconsistent(&'static str),
    #[error("this needs about {} or more, and the memory limit is {}{}", Bytes(*needed), Bytes(*limit), cap_advice(*fitting_cap))]
    OutOfMemory { needed: usize, limit: usize, fitting_cap: Option<u32> },
    #[error(
        "the search is stale: it was made from other edges than these, starting at vertex {0}. Search again \
         after changing the graph, from all its vertices in order"
    )]
    StaleSearch(usize),
    #[error("the attached search cannot be read: {0}")]
    BadRecords(&'static str),
    #[error(
        "folding needs a matrix of size {0}, but the limit is {MAX_NODES}: lower delta, or use fanout=, \
         max_degree= or SearchLoader"
    )]
    FoldTooLarge(usize),
    #[error("the system refused to allocate {}", Bytes(*.0))]
    AllocationRefused(usize),
    #[error(
        "vertex ids up to {} make a graph of {num_nodes} vertices, which needs about {}, \
         and the memory limit is {}",
        num_nodes.saturating_sub(1), Bytes(*needed), Bytes(*limit)
    )]
    NodesDoNotFit { num_nodes: usize, needed: usize, limit: usize },
    #[error(
        "counting cycles to length {max_length} would take too long on this graph, as their number grows \
         exponentially. max_length={longest} would do; or raise max_work"
    )]
    TooManyCycles { max_length: usize, longest: usize },
    #[error("a count of shortest paths is too large for a 64-bit float: lower delta")]
    TooManyPaths,
    #[error("pair {0} has one vertex at both ends, but its ends must differ")]
    PairOfOneVertex(usize),
    #[error("stopped by the job's observer")]
    Interrupted,
}

fn cap_advice(cap: Option<u32>) -> String {
    cap.map(|cap| {
        format!(". It would fit with max_degree={cap}, which lets no path pass through a larger hub")
    })
    .unwrap_or_default()
}

struct Bytes(usize);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
        match units.iter().find(|(size, _)| self.0 as f64 >= *size) {
            Some((size, unit)) => write!(f, "{:.1} {unit}", self.0 as f64 / size),
            None => write!(f, "{} bytes", self.0),
        }
    }
}
