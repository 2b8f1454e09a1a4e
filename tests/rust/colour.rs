//! BFC and DFC against their definition, which keeps a colour for every pair and refines until nothing splits.

#[expect(dead_code, reason = "its checks of searches have their own test")]
mod literal;

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sgn_fast::{Colouring, Graph, Job, Method, Mode, Spec};

/// Numbers the keys in order of first sight, so that equal partitions are equal lists.
fn classes<K: Ord>(keys: impl IntoIterator<Item = K>) -> Vec<usize> {
    let mut numbers = BTreeMap::new();
    let number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

fn sorted(colours: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut multiset: Vec<_> = colours.collect();
    multiset.sort_unstable();
    multiset
}

fn literal_colours(rows: &literal::Adjacency, spec: Spec) -> Vec<usize> {
    // Each pair's vertex and the pairs that it listens to.
    let mut pairs: Vec<(usize, Vec<usize>)> = Vec::new();
    let mut pairs_of = vec![Vec::new(); rows.len()];
    for root in 0..rows.len() as u32 {
        let ball = literal::eta(rows, root, spec);
        let index: BTreeMap<_, _> = ball.keys().zip(pairs.len()..).collect();
        for (&vertex, (_, eta)) in &ball {
            pairs_of[vertex as usize].push(pairs.len());
            pairs.push((vertex as usize, eta.iter().map(|speaker| index[speaker]).collect()));
        }
    }
    let (mut colour, mut pair_colour) = (vec![0; rows.len()], vec![0; pairs.len()]);
    loop {
        let of_pairs = |colours: &[usize], pairs: &[usize]| sorted(pairs.iter().map(|&pair| colours[pair]));
        let next_pairs = pairs
            .iter()
            .zip(&pair_colour)
            .map(|((vertex, eta), own)| (own, colour[*vertex], of_pairs(&pair_colour, eta)));
        let next_pairs = classes(next_pairs);
        let next =
            classes(colour.iter().zip(&pairs_of).map(|(own, pairs)| (own, of_pairs(&next_pairs, pairs))));
        if (&next, &next_pairs) == (&colour, &pair_colour) {
            return colour;
        }
        (colour, pair_colour) = (next, next_pairs);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    /// A random motif repeated around a ring has many equal vertices, and a few stray edges tell some apart.
    #[test]
    fn colours_match_the_definition(
        motif in prop::collection::vec((0..6u32, 0..18u32), 1..10),
        copies in prop_oneof![2..8u32, 28..34u32],
        strays in prop::collection::vec((0..12u32, 0..12u32), 0..2),
        delta in 1..4u8,
        max_degree in prop::option::of(2..5u32),
        (mode, method) in prop_oneof![Just((Mode::Bfs, Method::Bfs)), Just((Mode::Dfs, Method::Dfs))],
    ) {
        let (n, job) = (6 * copies, Job::new());
        let ring = (0..copies).flat_map(|copy| motif.iter().map(move |(a, b)| (6 * copy + a, (6 * copy + b) % n)));
        let edges: Vec<_> = ring.chain(strays).collect();
        let graph = Graph::from_edges(&edges, Some(n as usize), &job)?;
        let colours = Colouring::new(&graph, delta, method).max_degree(max_degree).colours(None, &job)?;
        let expected = literal_colours(&literal::adjacency(n as usize, &edges), Spec { delta, mode, max_degree });
        prop_assert_eq!(classes(colours.iter()), expected);
    }
}
