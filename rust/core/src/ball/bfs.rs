//! Grows a ball level by level.

use fearless_simd::Simd;

use super::spec::{Needs, Spec};
use super::visited::{Visited, keep};
use crate::graph::ROW_PADDING;
use crate::{Buffer, Result};

/// Arcs scanned for each vertex, past which a component's size is worth remembering.
const DENSE: usize = 12;

pub(super) struct Bfs<'a> {
    pub spec: Spec<Needs>,
    pub visited: Visited<'a>,
    /// Where each distance starts, and then the ball's size. No level is empty.
    pub level_starts: Vec<usize>,
    /// A vertex that paths may not pass through, as if it were a hub.
    pub avoided: Option<u32>,
    /// By vertex, where a search has found that scanning a dense component's last level was in vain. Else 0.
    pub component_size: Buffer<u32>,
}

impl Bfs<'_> {
    /// Searches from all of `roots`, which must be distinct. Returns the first position whose row was not scanned.
    #[inline(always)]
    pub fn grow<const KEEP: u8>(
        &mut self,
        simd: impl Simd,
        roots: &[u32],
        mut after_batch: impl FnMut(&mut Visited) -> Result<()>,
    ) -> Result<usize> {
        let (graph, visited, delta) = (self.visited.graph(), &mut self.visited, self.spec.delta);
        visited.restart(roots)?;
        self.level_starts.clear();
        self.level_starts.extend([0, visited.len()]);
        let mut level = 0..visited.len();
        let sparse = graph.padded_rows().len() < 3 * graph.num_nodes();
        let (spec, avoided) = (self.spec, self.avoided.map(|vertex| graph.row(vertex)));
        let mut first_hub = usize::MAX;
        let component_size = match roots {
            [root] => self.component_size.get(*root as usize).copied().filter(|&size| size > 0),
            _ => None,
        };
        let most = component_size.map_or(graph.num_nodes(), |size| size as usize);
        for distance in 0..delta {
            // Once the ball is a whole component, its last level has nothing to discover.
            if visited.len() == most {
                break;
            }
            if visited.len() == 1 {
                visited.add_first_level::<KEEP>()?;
                if delta > 1 || KEEP == keep::CYCLES {
                    visited.prefetch_for_next_roots();
                }
            } else {
                let (mut positions, mut more) = (level.start as u32..level.end as u32, true);
                while more {
                    let (next, whole) = (|| positions.next(), |_, row| row);
                    more = if distance > 0 && (spec.max_degree.is_some() || avoided.is_some()) {
                        visited.gather::<ROW_PADDING>(next, |position, row| {
                            let is_hub = spec.is_hub(row.len()) | (avoided.as_ref() == Some(&row));
                            first_hub = first_hub.min(if is_hub { position as usize } else { usize::MAX });
                            row.start..if is_hub { row.start } else { row.end }
                        })
                    } else if sparse {
                        visited.gather::<8>(next, whole)
                    } else {
                        visited.gather::<ROW_PADDING>(next, whole)
                    };
                    visited.visit::<KEEP>(simd, level.end as u32)?;
                    after_batch(visited)?;
                }
            }
            level = level.end..visited.len();
            if level.is_empty() {
                if visited.work() > DENSE * visited.len() && roots.len() == 1 && first_hub == usize::MAX {
                    self.component_size.make_room(graph.num_nodes())?;
                    visited
                        .vertices()
                        .iter()
                        .for_each(|&vertex| self.component_size[vertex as usize] = visited.len() as u32);
                }
                break;
            }
            self.level_starts.push(level.end);
        }
        Ok(level.start.min(first_hub))
    }
}
