//! The folded aggregate against a loop over pairs, with numbers for weights.

#[expect(dead_code, reason = "its checks of searches have their own test")]
mod literal;

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sgn_fast::{Error, Fold, Graph, Job, Mode, Roots, Search, SparseMatrix, Spec};

const WEIGHTS: [f64; 6] = [2.0, 3.0, 5.0, 7.0, 11.0, 13.0];

fn raw(delta: u8, mode: Mode) -> Fold {
    Fold { transposes: true, ..Fold::new(Spec::new(delta, mode)) }
}

fn pair_by_pair(rows: &literal::Adjacency, h: &[f64], spec: Spec) -> Vec<f64> {
    let mut total = vec![0.0; h.len()];
    for root in 0..h.len() as u32 {
        let mut ball = Vec::from_iter(literal::eta(rows, root, spec));
        ball.sort_by_key(|(_, (distance, _))| *distance);
        let mut z = BTreeMap::from([(root, h[root as usize])]);
        for (u, (distance, eta)) in &ball[1..] {
            let heard: f64 =
                eta.iter().map(|w| if spec.mode == Mode::Bfs { z[w] } else { h[*w as usize] }).sum();
            z.insert(*u, (h[*u as usize] + heard) * WEIGHTS[distance - 1]);
            total[*u as usize] += z[u];
        }
    }
    total
}

fn times(matrix: &SparseMatrix<f64>, dense: &[f64]) -> Vec<f64> {
    let rows = (0..matrix.ptr.len() - 1).map(|row| matrix.row(row));
    rows.map(|(columns, values)| {
        columns.iter().zip(values).map(|(&c, value)| dense[c as usize] * value).sum()
    })
    .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn folding_matches_the_loop(
        edges in prop::collection::vec((0..18u32, 0..18u32), 0..45),
        delta in 1..=6u8,
        mode in prop_oneof![Just(Mode::Bfs), Just(Mode::Dfs)],
        max_degree in prop::option::of(0..7u32),
        factored: bool,
    ) {
        let job = Job::new();
        let graph = Graph::from_edges(&edges, Some(18), &job)?;
        let spec = Spec { delta, mode, max_degree };
        let fold = Fold { spec, factored: Some(factored), ..raw(delta, mode) };
        let folded = fold.run::<f64>(&graph, None, &job)?;
        let depth = folded.depth as usize;
        let weights: Vec<f64> = match mode {
            Mode::Bfs => (0..depth).flat_map(|b| (0..=b).map(move |a| WEIGHTS[a..=b].iter().product())).collect(),
            Mode::Dfs => WEIGHTS[..depth].to_vec(),
        };
        let h: Vec<_> = (0..18).map(|vertex| f64::from(vertex * vertex + 1)).collect();
        let terms = folded.factors.iter().fold(h.clone(), |dense, factor| times(&factor.rows, &dense));
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let total: Vec<_> = terms.chunks(weights.len()).map(|terms| dot(terms, &weights)).collect();
        prop_assert_eq!(total, pair_by_pair(&literal::adjacency(18, &edges), &h, spec));

        let probe: Vec<_> = (0..terms.len()).map(|row| (row % 7) as f64).collect();
        let transposes = folded.factors.iter().rev().flat_map(|factor| &factor.transposed);
        prop_assert_eq!(dot(&transposes.fold(probe.clone(), |dense, rows| times(rows, &dense)), &h), dot(&terms, &probe));

        let search = Search::from_roots(&graph, spec, Roots::From(0), &job)?;
        prop_assert_eq!(fold.run::<f64>(&graph, Some(&mut |visit| visit(search.view())), &job)?, folded);
    }
}

#[test]
fn equal_blocks_share_one_sum() {
    let job = Job::new();
    let clique: Vec<_> = (0..200).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    let graph = Graph::from_edges(&clique, None, &job).unwrap();
    let folded = raw(1, Mode::Dfs).run::<f32>(&graph, None, &job).unwrap();
    assert!(folded.factors.iter().all(|factor| factor.rows.column.len() == 400));
}

#[test]
fn a_folding_that_cannot_fit_is_refused_with_its_size() {
    let job = Job::new().max_memory(100 << 20);
    let star: Vec<_> = (1..100_000).map(|leaf| (0, leaf)).collect();
    let graph = Graph::from_edges(&star, None, &job).unwrap();
    let refused = raw(3, Mode::Bfs).run::<f32>(&graph, None, &job);
    assert!(matches!(refused, Err(Error::OutOfMemory { needed, .. }) if needed > 100 << 30));
}
