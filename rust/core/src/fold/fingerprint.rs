//! What ties a saved structure to its graph. Users keep it on disk, so it must never change.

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
