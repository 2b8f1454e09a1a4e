//! How the search scales with vertices, degree, δ and threads. An element is a pair.
//!
//! Each run goes from an edge list to the freed result. `benches/plot_scaling.py` draws the outcome.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use sgn_fast::{Colouring, Graph, Job, Method, Mode, Search};
use xxhash_rust::xxh3::xxh3_64;

struct Case {
    /// The value that the study varies.
    parameter: usize,
    edges: Vec<(u32, u32)>,
    delta: u8,
    job: Job,
}

impl Case {
    fn new(parameter: usize, edges: Vec<(u32, u32)>, delta: u8) -> Self {
        Self { parameter, edges, delta, job: Job::new() }
    }

    fn graph(&self) -> Graph {
        Graph::from_edges(&self.edges, None, &self.job).unwrap()
    }
}

fn random(num_nodes: usize, degree: usize) -> Vec<(u32, u32)> {
    let end = |index: usize| (xxh3_64(&index.to_le_bytes()) % num_nodes as u64) as u32;
    (0..num_nodes * degree / 2).map(|edge| (end(2 * edge), end(2 * edge + 1))).collect()
}

fn grid(num_nodes: usize) -> Vec<(u32, u32)> {
    let side = num_nodes.isqrt() as u32;
    let steps = (0..side).flat_map(|a| (1..side).map(move |b| (a, b)));
    steps.flat_map(|(a, b)| [(a * side + b - 1, a * side + b), ((b - 1) * side + a, b * side + a)]).collect()
}

fn study(criterion: &mut Criterion, name: &str, cases: impl IntoIterator<Item = Case>) {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    for case in cases {
        let search =
            |mode| Search::from_all(&case.graph(), case.delta, mode, &case.job).unwrap().vertex.len();
        group.throughput(Throughput::Elements(search(Mode::Bfs) as u64));
        for mode in [Mode::Bfs, Mode::Dfs] {
            group.bench_function(BenchmarkId::new(mode.to_string(), case.parameter), |b| {
                b.iter(|| search(mode))
            });
        }
        group.bench_function(BenchmarkId::new("bfs colours, one round", case.parameter), |b| {
            b.iter(|| {
                Colouring::new(&case.graph(), case.delta, Method::Bfs).colours(Some(1), &case.job).unwrap()
            });
        });
    }
}

fn studies(criterion: &mut Criterion) {
    let sizes = [1_000, 10_000, 100_000, 1_000_000];
    study(criterion, "grid vertices", sizes.map(|n| Case::new(n, grid(n), 3)));
    study(criterion, "random vertices", sizes.map(|n| Case::new(n, random(n, 6), 2)));
    study(criterion, "degree", [4, 8, 16, 32].map(|degree| Case::new(degree, random(20_000, degree), 2)));
    study(criterion, "delta", (1..=5).map(|delta| Case::new(delta.into(), random(20_000, 4), delta)));
    let counts = (0..).map(|power| 1 << power).take_while(|&count| count <= Job::new().thread_count());
    let on = |count| Case { job: Job::new().threads(count), ..Case::new(count, random(50_000, 8), 3) };
    study(criterion, "threads", counts.map(on));
}

criterion_group! {
    name = scaling;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(700));
    targets = studies
}
criterion_main!(scaling);
