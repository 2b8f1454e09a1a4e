//! Feeds random edge lists, sound and unsound, to graph building, the searches and the colours, and compares
//! the answers with the literal definitions.
//!
//! `cargo run --profile test --example fuzz-core -- (graph|search) SECONDS [FIRST_SEED]`

#[path = "../rust/literal.rs"]
mod literal;

use std::time::{Duration, Instant};

use sgn_fast::{Colouring, Error, Graph, Job, Method, Mode, Search, SearchView};
use xxhash_rust::xxh3::xxh3_64;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = xxh3_64(&self.0.to_le_bytes());
        (self.0 % u64::from(bound)) as u32
    }

    /// A mix of uniform edges, hubs, clusters and chains, listed in one of the ways that has a shortcut.
    fn edges(&mut self, n: u32) -> Vec<(u32, u32)> {
        let mut edges = Vec::new();
        for _ in 0..1 + self.below(3) {
            let (kind, size, density) = (self.below(4), 2 + self.below(30), 1 + self.below(6));
            for _ in 0..self.below(density * n) {
                let (a, near, far) = (self.below(n), self.below(size), self.below(n));
                edges.push((a, [far, far % 3, a / size * size + near, a + 1][kind as usize] % n));
            }
        }
        if self.below(2) == 0 {
            edges.extend(edges.clone().iter().map(|&(a, b)| (b, a)));
        }
        if self.below(2) == 0 {
            edges.retain(|(a, b)| a != b);
            edges.sort_unstable();
            edges.dedup();
        }
        if !edges.is_empty() && self.below(4) == 0 {
            let at = self.below(edges.len() as u32) as usize;
            edges[at].1 = self.below(n);
        }
        edges
    }
}

fn graph(random: &mut Random) {
    let bound = if random.below(300) == 0 { 60_000 } else { 200 };
    let n = 1 + random.below(bound);
    let (mut edges, job) = (random.edges(n), Job::new().threads(1 + random.below(4) as usize));
    let graph = Graph::from_edges(&edges, Some(n as usize), &job).unwrap();
    assert!(
        (0..).zip(&literal::adjacency(n as usize, &edges)).all(|(v, row)| graph.neighbours(v).iter().eq(row))
    );

    let (mut offsets, mut rows) = (graph.csr().0.to_vec(), graph.csr().1.to_vec());
    offsets[random.below(n + 1) as usize] ^= u64::from(random.below(3));
    rows.iter_mut().take(random.below(3) as usize).for_each(|id| *id = random.below(n + 1));
    if let Ok(other) = Graph::from_csr(&offsets, &rows, &job) {
        assert!(
            (0..n).all(|v| other.neighbours(v).iter().all(|&w| w != v && other.neighbours(w).contains(&v)))
        );
    }

    let (edge, id) =
        (random.below(edges.len() as u32 + 1) as usize, [n, 1 << 31, u32::MAX][random.below(3) as usize]);
    edges.insert(edge, (0, id));
    let refusal = Error::IdPastNumNodes { edge, id: id.into(), num_nodes: n as usize };
    assert_eq!(Graph::from_edges(&edges, Some(n as usize), &job), Err(refusal));
}

fn search(random: &mut Random) {
    let bound = [12, 70, 150, 400][random.below(4) as usize];
    let n = 1 + random.below(bound);
    let (edges, delta) = (random.edges(n), 1 + random.below(5) as u8);
    let cap = Some(random.below(24)).filter(|&cap| cap < 12);
    literal::check_search(n as usize, &edges, &[0, random.below(n)], delta, cap);

    let job = Job::new().threads(1 + random.below(4) as usize);
    let graph = Graph::from_edges(&edges, Some(n as usize), &job).unwrap();
    let method = [Method::Bfs, Method::Dfs, Method::Edge][random.below(if n < 60 { 3 } else { 2 }) as usize];
    let (colouring, rounds) =
        (Colouring::new(&graph, delta, method).max_degree(cap), random.below(6) as usize);
    let (classes, hashes) =
        (colouring.colours(Some(rounds), &job).unwrap(), colouring.vertex_hashes(rounds, &job).unwrap());
    assert!((0..n as usize).all(|u| (0..u).all(|v| (classes[u] == classes[v]) == (hashes[u] == hashes[v]))));

    // Damaged arrays may give any answer or an error, but no panic.
    let mode = [Mode::Bfs, Mode::Dfs][random.below(2) as usize];
    let found = Search::from_all(&graph, delta.min(2), mode, &job).unwrap();
    let (mut link, mut target) = (found.link.to_vec(), found.target.to_vec());
    link[random.below(found.link.len() as u32) as usize] += random.below(5) as i32 - 2;
    target.iter_mut().take(random.below(4) as usize).for_each(|position| *position = random.below(6));
    let damaged = SearchView { link: &link, target: &target, ..found.view() };
    drop((damaged.eta_csr(&job), damaged.eta(0, random.below(n)), damaged.cut_edges(&job)));
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let case = if arguments[0] == "graph" { graph } else { search };
    let end = Instant::now() + Duration::from_secs(arguments[1].parse().unwrap());
    let first = arguments.get(2).map_or(0, |seed| seed.parse().unwrap());
    let seeds = (first..).take_while(|_| Instant::now() < end);
    let run =
        |seed| assert!(std::panic::catch_unwind(|| case(&mut Random(seed))).is_ok(), "seed {seed} failed");
    println!("{} cases passed", seeds.map(run).count());
}
