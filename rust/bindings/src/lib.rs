//! `sgn_fast._native`: arrays in and out, exceptions and signals. The Python layer has applied the input
//! rules; the core crate does the work.

mod arrays;
mod colour;
mod features;
mod fold;
mod graph;
mod job;
mod names;
mod networkx;
mod search;
mod spec;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::colour::{
        colours, graph_hash, graph_hashes, hash_objects, hash_rows, hash_scalars, read_arcs, vertex_hashes,
    };
    #[pymodule_export]
    use super::features::{cycle_counts, pair_features, vertex_features};
    #[pymodule_export]
    use super::fold::{
        check_search, depth_bounds, fingerprint, fold, fold_in_chunks, from_records, number_pairs,
        sample_batch, to_record,
    };
    #[pymodule_export]
    use super::graph::PyGraph;
    #[pymodule_export]
    use super::job::{PyJob, release_freed_memory};
    #[pymodule_export]
    use super::names::PyNames;
    #[pymodule_export]
    use super::networkx::networkx_edges;
    #[pymodule_export]
    use super::search::{block_tree, cut_edges, cut_vertices, estimate, eta, eta_csr, fitting_cap, search};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MAX_NODES: usize = sgn_fast::MAX_NODES;
    #[pymodule_export]
    const MIN_BYTES_PER_ROOT: usize = RESULT_BYTES.0 + RESULT_BYTES.1;
    #[pymodule_export]
    const RESULT_BYTES: (usize, usize, usize) = {
        let [root, pair, target] = sgn_fast::Search::BYTES;
        (root, pair, target)
    };
}
