//! The crate's searches, through its public API.

mod literal;

use std::ops::ControlFlow;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sgn_fast::{Error, Graph, Job, Mode, Roots, Search, Spec};

/// Uniform edges, and some that meet in a few hubs or stay within small clusters.
fn graphs() -> impl Strategy<Value = (u32, Vec<(u32, u32)>)> {
    (1..130u32).prop_flat_map(|n| {
        let cluster = (0..n, 0..12u32).prop_map(move |(a, b)| (a, (a / 12 * 12 + b) % n));
        let edge = prop_oneof![(0..n, 0..n), (0..n.min(2), 0..n), cluster];
        (Just(n), prop::collection::vec(edge, 0..4 * n as usize))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn searches_match_the_definitions((n, edges) in graphs(), delta in 1..6u8, cap in prop::option::of(0..12u32)) {
        literal::check_search(n as usize, &edges, &[0, n / 2, n - 1], delta, cap);
    }
}

#[test]
fn shortcuts_for_whole_graphs_change_no_ball() {
    let scatter = |vertex: u32| vertex * 37 % 701;
    let grid = (0..600).flat_map(|v| [(v, v + 25), (v, if v % 25 < 24 { v + 1 } else { v })]);
    let grid: Vec<_> = grid.map(|(a, b)| (scatter(a), scatter(b))).collect();
    let with_odd_cycle = [&grid[..], &[(scatter(590), scatter(592))]].concat();
    let cliques = (0..700).flat_map(|a| (a / 35 * 35..a).map(move |b| (scatter(a), scatter(b)))).collect();
    for edges in [grid, with_odd_cycle, cliques] {
        for (mode, max_degree) in [(Mode::Bfs, None), (Mode::Dfs, None), (Mode::Dfs, Some(3))] {
            let (job, spec) = (Job::new(), Spec { delta: 3, mode, max_degree });
            let [graph, untouched] = [(); 2].map(|()| Graph::from_edges(&edges, Some(701), &job).unwrap());
            let all = Search::from_roots(&graph, spec, Roots::From(0), &job).unwrap();
            let alone = |root| Search::from_roots(&untouched, spec, Roots::These(&[root]), &job).unwrap();
            assert_eq!(*all.link, (0..701).flat_map(|root| alone(root).link.to_vec()).collect::<Vec<_>>());
        }
    }
}

#[test]
fn an_edge_between_two_rival_blocks_is_found() {
    // Two cliques at the root, joined only by an edge at the end of both its ends' rows.
    for (small, large) in [(12, 40), (40, 12), (20, 21)] {
        let clique =
            |first: u32, len: u32| (first..first + len).flat_map(move |a| (first..a).map(move |b| (a, b)));
        let n = 1 + small + large;
        let mut edges: Vec<_> = clique(1, small).chain(clique(1 + small, large)).collect();
        edges.extend((1..n).map(|v| (0, v)).chain([(small, n - 1)]));
        literal::check_search(n as usize, &edges, &[0, 1, n - 1], 1, None);
    }
}

fn uneven_graph(job: &Job) -> Graph {
    let hub = (50_001..51_000).map(|leaf| (50_000, leaf));
    let edges: Vec<_> = (0..20_000).map(|v| (v, v * 7 % 20_000)).chain(hub).collect();
    Graph::from_edges(edges, Some(90_000), job).unwrap()
}

#[test]
fn threads_change_no_byte_when_work_is_uneven() {
    for mode in [Mode::Bfs, Mode::Dfs] {
        let on = |threads| {
            let job = Job::new().threads(threads);
            Search::from_all(&uneven_graph(&job), 2, mode, &job).unwrap()
        };
        let serial = on(1);
        assert!([2, 3, 16].into_iter().all(|threads| on(threads) == serial));
    }
}

#[test]
fn errors_are_typed() {
    let job = Job::new();
    let graph = Graph::from_edges([(0, 1)], None, &job).unwrap();
    let past = Graph::from_edges([(0, 1), (4, 0)], Some(4), &job);
    assert_eq!(past, Err(Error::IdPastNumNodes { edge: 1, id: 4, num_nodes: 4 }));
    assert_eq!(Search::from_all(&graph, 0, Mode::Bfs, &job), Err(Error::ZeroDelta));
    let stray = Search::from_roots(&graph, Spec::new(1, Mode::Bfs), Roots::These(&[2]), &job);
    assert_eq!(stray, Err(Error::RootOutOfRange { root: 2, num_nodes: 2 }));
    assert!(matches!(Graph::from_csr(&[0, 2, 1], &[1], &job), Err(Error::Inconsistent(_))));
}

#[test]
fn dropped_results_give_their_memory_back() {
    let job = Job::new().threads(2).max_memory(40 << 20);
    let graph = uneven_graph(&job);
    let search = || Search::from_all(&graph, 2, Mode::Bfs, &job);
    let kept: Vec<_> = std::iter::from_fn(|| search().ok()).take(9).collect();
    assert!((1..3).contains(&kept.len()));
    drop(kept);
    assert!(search().is_ok());
}

#[test]
fn an_observer_stops_the_work() {
    let job = Job::new().threads(3).observer(|_| ControlFlow::Break(()));
    let graph = uneven_graph(&Job::new());
    let error = std::iter::repeat_with(|| Search::from_all(&graph, 2, Mode::Dfs, &job))
        .take(9999)
        .find_map(Result::err);
    assert_eq!(error, Some(Error::Interrupted));
}
