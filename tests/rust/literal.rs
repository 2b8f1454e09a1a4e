//! η by its definition, with no thought for speed. Blocks come from deleting vertices, not from a search.

use std::collections::{BTreeMap, BTreeSet};

use sgn_fast::{Graph, Job, Mode, Roots, Search, Spec};

pub type Adjacency = Vec<BTreeSet<u32>>;

pub fn adjacency(num_nodes: usize, edges: &[(u32, u32)]) -> Adjacency {
    let mut rows = vec![BTreeSet::new(); num_nodes];
    for &(a, b) in edges.iter().filter(|(a, b)| a != b) {
        rows[a as usize].insert(b);
        rows[b as usize].insert(a);
    }
    rows
}

fn distances(
    rows: &Adjacency,
    root: u32,
    limit: usize,
    passable: impl Fn(u32) -> bool,
    allowed: impl Fn(u32) -> bool,
) -> BTreeMap<u32, usize> {
    let (mut found, mut level) = (BTreeMap::from([(root, 0)]), BTreeSet::from([root]));
    for distance in 1..=limit {
        let next = level.iter().filter(|&&u| passable(u)).flat_map(|&u| &rows[u as usize]).copied();
        level = next.filter(|&w| allowed(w) && !found.contains_key(&w)).collect();
        if level.is_empty() {
            break;
        }
        found.extend(level.iter().map(|&w| (w, distance)));
    }
    found
}

/// Each vertex of the ball, with its distance and its sorted η.
pub fn eta(
    rows: &Adjacency,
    root: u32,
    Spec { delta, mode, max_degree }: Spec,
) -> BTreeMap<u32, (usize, Vec<u32>)> {
    let passable = |u: u32| u == root || max_degree.is_none_or(|cap| rows[u as usize].len() <= cap as usize);
    let ball = distances(rows, root, delta.into(), passable, |_| true);
    let nearer = |u: u32| -> Vec<u32> {
        rows[u as usize]
            .iter()
            .copied()
            .filter(|w| passable(*w) && ball.get(w).is_some_and(|d| d + 1 == ball[&u]))
            .collect()
    };
    // For each deleted vertex, a name for the component of each other one.
    let components = |deleted: u32| {
        let mut names = BTreeMap::new();
        for &start in ball.keys().filter(|&&start| start != deleted) {
            if !names.contains_key(&start) {
                let reached =
                    distances(rows, start, ball.len(), |_| true, |w| w != deleted && ball.contains_key(&w));
                names.extend(reached.into_keys().map(|w| (w, start)));
            }
        }
        names
    };
    let without: BTreeMap<_, _> =
        ball.keys().filter(|_| mode == Mode::Dfs).map(|&x| (x, components(x))).collect();
    let inseparable = |u, w| without.iter().all(|(&x, names)| x == u || x == w || names[&u] == names[&w]);
    let in_blocks = |u: u32| {
        let mates: Vec<u32> = ball.keys().copied().filter(|&w| w != u && inseparable(u, w)).collect();
        // Each block at u lies in its own component of the ball without u; a bridge has one mate there.
        let has_company = |w: &u32| mates.iter().any(|x| x != w && without[&u][x] == without[&u][w]);
        let mut heard: BTreeSet<u32> = mates.iter().copied().filter(has_company).collect();
        if !heard.is_empty() {
            heard.insert(u);
        }
        heard.extend(nearer(u));
        heard.into_iter().collect()
    };
    let heard = |u| if mode == Mode::Bfs || u == root { nearer(u) } else { in_blocks(u) };
    ball.iter().map(|(&u, &distance)| (u, (distance, heard(u)))).collect()
}

/// Panics unless the graph and the searches from `roots` match the definitions.
pub fn check_search(
    num_nodes: usize,
    edges: &[(u32, u32)],
    roots: &[u32],
    delta: u8,
    max_degree: Option<u32>,
) {
    let (job, rows) = (Job::new(), adjacency(num_nodes, edges));
    let graph = Graph::from_edges(edges, Some(num_nodes), &job).unwrap();
    assert!((0..).zip(&rows).all(|(v, row)| graph.neighbours(v).iter().eq(row)));
    let (offsets, neighbours) = graph.csr();
    assert_eq!(Graph::from_csr(offsets, neighbours, &job).unwrap(), graph);
    for mode in [Mode::Bfs, Mode::Dfs] {
        let spec = Spec { delta, mode, max_degree };
        let search = Search::from_roots(&graph, spec, Roots::These(roots), &job).unwrap();
        let (ptr, index) = search.view().eta_csr(&job).unwrap();
        for (i, &root) in roots.iter().enumerate() {
            let expected = eta(&rows, root, spec);
            let pairs = search.root_ptr[i] as usize..search.root_ptr[i + 1] as usize;
            assert_eq!(pairs.len(), expected.len());
            for pair in pairs {
                let (distance, heard) = &expected[&search.vertex[pair]];
                let row = &index[ptr[pair] as usize..ptr[pair + 1] as usize];
                let mut written: Vec<u32> = row.iter().map(|&other| search.vertex[other as usize]).collect();
                written.sort_unstable();
                assert_eq!((usize::from(search.distance[pair]), &written), (*distance, heard));
                assert_eq!(search.view().eta(i, search.vertex[pair]).unwrap().as_ref(), Some(heard));
            }
        }
    }
}
