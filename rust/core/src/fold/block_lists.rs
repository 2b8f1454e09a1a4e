//! Who listens to which block and bridge, over all dfs searches. One entry a pair, never one for each η member.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::context::{Context, SEARCH_STAGE, append};
use crate::{
    Ball, Buffer, Column, Error, Graph, Job, Mode, Piece, Ragged, Result, Searcher, Spec, Table, Visitor,
};

const MEMBER: Column<u32> = Column::new(0);
const BLOCK: Column<Block> = Column::new(1);
/// For each root and term: the searches that reach the root under that term.
pub(super) const ROOTS: Column<u32> = Column::new(2);

/// Members passed between looks at whether the job was stopped.
const POLL_MEMBERS: usize = 1 << 14;

/// A block of three or more vertices in one search.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Block {
    /// Of its vertices, in any order.
    pub hash: u32,
    pub len: u32,
    pub head: u32,
}

impl Block {
    /// Those of its `members` that listen to it.
    #[inline]
    pub fn listeners(self, members: &[u32]) -> &[u32] {
        &members[usize::from(self.head == head::ROOT)..]
    }
}

/// The values of [`Block::head`].
pub(super) mod head {
    /// The head is the root, which listens to nobody.
    pub const ROOT: u32 = 0;
    /// The head hangs on a bridge, and this is the first block that it heads.
    pub const FIRST_BLOCK: u32 = 1;
    /// The head is in another block too.
    pub const FURTHER_BLOCK: u32 = 2;
}

/// Packs a vertex and a term into one `u32`, so that neither takes a division to get back.
#[derive(Clone, Copy)]
pub(super) struct Packing {
    pub terms: usize,
    shift: u32,
}

impl Packing {
    pub fn new(terms: usize) -> Self {
        Self { terms, shift: terms.next_power_of_two().ilog2() }
    }

    #[inline]
    fn pack(self, vertex: u32, term: usize) -> u32 {
        vertex << self.shift | term as u32
    }

    #[inline]
    pub fn vertex(self, member: u32) -> u32 {
        member >> self.shift
    }

    #[inline]
    pub fn term(self, member: u32) -> usize {
        (member & !(u32::MAX << self.shift)) as usize
    }

    /// The row of the folded matrix.
    #[inline]
    pub fn row(self, member: u32) -> usize {
        self.vertex(member) as usize * self.terms + self.term(member)
    }
}

/// The blocks of some searches, root by root.
pub(super) struct BlockLists {
    pub packing: Packing,
    pub blocks: Buffer<Block>,
    /// The packed members of each block in turn, its head first.
    pub members: Buffer<u32>,
}

impl BlockLists {
    pub fn empty(packing: Packing, job: &Job) -> Self {
        Self { packing, blocks: Buffer::empty(job), members: Buffer::empty(job) }
    }

    pub fn from_table(mut table: Table<3>, packing: Packing) -> Self {
        Self { packing, blocks: table.take(BLOCK), members: table.take(MEMBER) }
    }

    pub fn append(&mut self, more: Self) -> Result<()> {
        append(&mut self.blocks, more.blocks)?;
        append(&mut self.members, more.members)
    }

    /// Shows `visit` each block and its members.
    #[inline]
    pub fn for_each(&self, job: &Job, mut visit: impl FnMut(Block, &[u32]) -> Result<()>) -> Result<()> {
        let mut start = 0;
        for &block in self.blocks.iter() {
            let len = block.len as usize;
            visit(block, &self.members[start..][..len])?;
            start += len;
            if start % POLL_MEMBERS < len {
                job.poll()?;
            }
        }
        Ok(())
    }
}

/// Lists each ball's blocks, and counts its bridges.
pub(super) struct BlockLister<'a> {
    context: &'a Context<'a>,
    packing: Packing,
    bridges: &'a [AtomicU32],
}

impl<'a> BlockLister<'a> {
    /// `bridges` becomes [`Tallies::bridges`](super::tallies::Tallies::bridges).
    pub fn new(context: &'a Context<'a>, packing: Packing, bridges: &'a mut Buffer<u32>) -> Self {
        Self { context, packing, bridges: bridges.as_atomic() }
    }
}

impl<'a> Visitor for BlockLister<'a> {
    const STAGE: &'static str = SEARCH_STAGE;
    type Scratch = (Option<Searcher<'a>>, Recorder<'a>);
    type Sink = Ragged<3>;

    fn scratch(&self) -> Result<Self::Scratch> {
        let &Context { fold, graph, job, .. } = self.context;
        let nearby = fold.nearby.then(|| Searcher::new(graph, Spec::new(1, Mode::Dfs), job)).transpose()?;
        Ok((nearby, Recorder::new(graph, self.packing, self.bridges, job)))
    }

    #[inline]
    fn visit(
        &self,
        _: usize,
        ball: &Ball,
        (nearby, recorder): &mut Self::Scratch,
        piece: &mut Piece<3>,
    ) -> Result<usize> {
        let root = ball.vertices()[0];
        let work = match nearby {
            None => 0,
            Some(nearby) if ball.heads().contains(&0) => {
                let near = nearby.search(root)?;
                near.work() + recorder.record(&near, 0..1, piece)?
            }
            // A root in no block is in no triangle, so its δ = 1 ball needs no search.
            Some(_) => recorder.record_star(root, piece)?,
        };
        Ok(work + recorder.record(ball, self.context.fold.nearby.into()..self.packing.terms, piece)?)
    }
}

pub(super) struct Recorder<'a> {
    graph: &'a Graph,
    packing: Packing,
    bridges: &'a [AtomicU32],
    /// Where each block's next member goes.
    cursors: Buffer<u32>,
    /// The positions of one level that hang on a bridge, and those that hang on a block.
    sorted: [Buffer<u32>; 2],
    heads_a_block: Buffer<u8>,
}

impl<'a> Recorder<'a> {
    fn new(graph: &'a Graph, packing: Packing, bridges: &'a [AtomicU32], job: &Job) -> Self {
        let [cursors, sorted @ ..] = std::array::from_fn::<_, 3, _>(|_| Buffer::empty(job));
        Self { graph, packing, bridges, cursors, sorted, heads_a_block: Buffer::empty(job) }
    }

    /// Records a ball whose levels, from 1 on, go under `terms`. Returns the work done.
    #[inline]
    fn record(&mut self, ball: &Ball, terms: Range<usize>, piece: &mut Piece<3>) -> Result<usize> {
        // Distance is symmetric: the roots that reach this vertex are the vertices that it reaches.
        for (level, roots) in piece.append(ROOTS, terms.len())?.iter_mut().enumerate() {
            *roots = ball.level(level + 1).len() as u32;
        }
        let [on_bridge, on_block] = &mut self.sorted;
        on_bridge.make_room(ball.vertices().len())?;
        on_block.make_room(ball.vertices().len())?;
        let (on_bridge, on_block, mut in_blocks) = (&mut **on_bridge, &mut **on_block, 0);
        for (distance, term) in (1..=ball.depth()).zip(terms.clone()) {
            let mut count = 0;
            for position in ball.level(distance) {
                // Which of the two it is, is too irregular to branch on.
                (on_bridge[count], on_block[in_blocks]) = (position as u32, position as u32);
                count += usize::from(ball.links()[position] >= 0);
                in_blocks += usize::from(ball.links()[position] < 0);
            }
            count_bridges(self.graph, ball, &on_bridge[..count], |arc| {
                &self.bridges[arc * self.packing.terms + term]
            })?;
        }
        if !ball.heads().is_empty() {
            self.write_blocks(ball, in_blocks, terms.start, piece)?;
        }
        Ok(2 * ball.vertices().len())
    }

    #[inline]
    fn record_star(&self, root: u32, piece: &mut Piece<3>) -> Result<usize> {
        // Under the first term, only this root's own search crosses these arcs.
        let arcs = self.graph.row(root);
        arcs.clone().for_each(|arc| self.bridges[arc * self.packing.terms].store(1, Relaxed));
        piece.extend(ROOTS, &[arcs.len() as u32]).map(|()| arcs.len())
    }

    fn write_blocks(
        &mut self,
        ball: &Ball,
        count: usize,
        first_term: usize,
        piece: &mut Piece<3>,
    ) -> Result<()> {
        let (heads, packing, positions) = (ball.heads(), self.packing, &self.sorted[1][..count]);
        self.cursors.make_room(heads.len())?;
        self.heads_a_block.make_room(ball.vertices().len())?;
        let cursors = &mut self.cursors[..heads.len()];
        let block_of = |position: u32| !ball.links()[position as usize] as usize;
        cursors.fill(1);
        // Members of one block mostly come in a run, which is counted and then written in one go.
        let runs = positions.chunk_by(|&a, &b| block_of(a) == block_of(b));
        runs.clone().for_each(|run| cursors[block_of(run[0])] += run.len() as u32);

        let members = piece.append(MEMBER, count + heads.len())?;
        let mut start = 0;
        for (cursor, &head) in cursors.iter_mut().zip(heads) {
            let distance = (1..=ball.depth()).rfind(|&distance| ball.level(distance).start <= head as usize);
            let term = distance.map_or(0, |distance| first_term + distance - 1);
            members[start as usize] = packing.pack(ball.vertices()[head as usize], term);
            start += std::mem::replace(cursor, start + 1);
        }
        let (mut term, mut level_end) = (first_term, ball.level(1).end);
        for run in runs {
            let cursor = &mut cursors[block_of(run[0])];
            for (member, &position) in members[*cursor as usize..].iter_mut().zip(run) {
                while position as usize >= level_end {
                    term += 1;
                    level_end = ball.level(term - first_term + 1).end;
                }
                *member = packing.pack(ball.vertices()[position as usize], term);
            }
            *cursor += run.len() as u32;
        }

        let hashes = &mut self.sorted[0][..heads.len().min(ball.vertices().len())];
        let ends =
            cursors.iter().scan(0, |start, &end| Some(std::mem::replace(start, end as usize)..end as usize));
        for (hash, range) in hashes.iter_mut().zip(ends.clone()) {
            *hash = members[range]
                .iter()
                .fold(0, |sum: u32, &member| sum.wrapping_add(mix(packing.vertex(member))));
        }
        for ((&position, &hash), range) in heads.iter().zip(&*hashes).zip(ends) {
            let in_another = std::mem::replace(&mut self.heads_a_block[position as usize], 1) == 1;
            let head = match position {
                0 => head::ROOT,
                _ if in_another || ball.links()[position as usize] < 0 => head::FURTHER_BLOCK,
                _ => head::FIRST_BLOCK,
            };
            piece.extend(BLOCK, &[Block { hash, len: range.len() as u32, head }])?;
        }
        heads.iter().for_each(|&position| self.heads_a_block[position as usize] = 0);
        Ok(())
    }
}

#[inline]
fn count_bridges<'a>(
    graph: &Graph,
    ball: &Ball,
    positions: &[u32],
    counter: impl Fn(usize) -> &'a AtomicU32,
) -> Result<()> {
    let (vertices, mut arc) = (ball.vertices(), 0);
    for &position in positions {
        let (parent, child) =
            (vertices[ball.links()[position as usize] as usize], vertices[position as usize]);
        // Siblings come in the order of their parent's row, so the next arc is the likely one.
        arc = graph
            .find_arc(parent, child, arc + 1)
            .ok_or(Error::Inconsistent("a bridge is no edge of the graph"))?;
        counter(arc).fetch_add(1, Relaxed);
    }
    Ok(())
}

#[inline]
pub(super) fn mix(vertex: u32) -> u32 {
    let spread = vertex.wrapping_add(1).wrapping_mul(0x9E37_79B1);
    let spread = (spread ^ spread >> 15).wrapping_mul(0x85EB_CA6B);
    spread ^ spread >> 13
}
