//! What ties a saved structure to its graph. Users keep both on disk, so they must never change.

use xxhash_rust::xxh3::Xxh3;

use crate::Graph;

/// The low and high halves of XXH3-128 over each vertex's degree and sorted neighbours, as little-endian `u32`.
pub fn fingerprint(graph: &Graph) -> [u64; 2] {
    let (mut hasher, mut words) = (Xxh3::new(), Vec::new());
    for row in (0..graph.num_nodes() as u32).map(|vertex| graph.neighbours(vertex)) {
        words.push((row.len() as u32).to_le());
        words.extend(row.iter().map(|neighbour| neighbour.to_le()));
        if words.len() > 4096 {
            hasher.update(bytemuck::cast_slice(&words));
            words.clear();
        }
    }
    hasher.update(bytemuck::cast_slice(&words));
    let hash = hasher.digest128();
    [hash as u64, (hash >> 64) as u64]
}

/// The sum of each vertex's largest hash of an arc. An exported model works out the same from its edge list.
pub fn edge_checksum(graph: &Graph) -> u64 {
    const PRIME: u64 = (1 << 31) - 1;
    let largest = |vertex: u32| {
        let key =
            |&neighbour: &u32| (u64::from(vertex) * 1_000_003 + u64::from(neighbour) * 998_244_353) % PRIME;
        graph.neighbours(vertex).iter().map(key).map(|key| key * key % PRIME).max().unwrap_or(0)
    };
    (0..graph.num_nodes() as u32).map(largest).sum()
}
