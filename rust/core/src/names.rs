//! Numbers the distinct byte strings among many: the names of a table's vertices.
//!
//! Threads add pieces at once, and get codes that depend on their timing. Sorting the names then gives each
//! code its rank, which does not.

use std::sync::RwLock;

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

use crate::simd::prefetch;
use crate::{Buffer, Error, Job, MAX_NODES, Result};

/// Names looked up together. Each step runs over all of them, so that their cache misses overlap.
const BATCH: usize = 512;
const UNKNOWN: u32 = u32::MAX;
/// The bytes of a name that fit in a sort key, beside their count.
const KEY_BYTES: usize = 7;
/// Names that agree on this many bytes are compared directly, which bounds the recursion.
const DEEPEST: usize = 40 * KEY_BYTES;

/// The names seen so far.
pub struct Names(RwLock<Table>);

/// The distinct names in byte order, laid out as Arrow's strings are.
pub struct SortedNames {
    /// For each code, its name's place in that order.
    pub ranks: Buffer<u32>,
    /// Name i is `bytes[offsets[i]..offsets[i + 1]]`.
    pub offsets: Buffer<i64>,
    /// The names, end to end.
    pub bytes: Buffer<u8>,
}

struct Table {
    /// Each name's hash and code.
    codes: HashTable<(u32, u32)>,
    offsets: Buffer<i64>,
    bytes: Buffer<u8>,
}

impl Names {
    /// No names yet.
    pub fn new(job: &Job) -> Result<Self> {
        let (offsets, bytes) = (Buffer::zeroed(1, job)?, Buffer::zeroed(0, job)?);
        Ok(Self(RwLock::new(Table { codes: HashTable::new(), offsets, bytes })))
    }

    /// The code of each name `bytes[offsets[i]..offsets[i + 1]]`.
    pub fn add(&self, offsets: &[i64], bytes: &[u8], job: &Job) -> Result<Buffer<u32>> {
        let inside = |offset: &i64| usize::try_from(*offset).is_ok_and(|offset| offset <= bytes.len());
        if offsets.is_empty() || !offsets.is_sorted() || !offsets.iter().all(inside) {
            return Err(Error::Inconsistent("the offsets of the names do not fit their bytes"));
        }
        let mut all_codes = Buffer::zeroed(offsets.len() - 1, job)?;
        for (batch, codes) in all_codes.chunks_mut(BATCH).enumerate() {
            let name = |index| name_at(offsets, bytes, batch * BATCH + index);
            let mut hashes = [0; BATCH];
            for (index, hash) in hashes[..codes.len()].iter_mut().enumerate() {
                *hash = xxh3_64(name(index)) as u32;
            }
            self.0.read().unwrap().look_up(name, &hashes, codes);
            if codes.contains(&UNKNOWN) {
                let mut table = self.0.write().unwrap();
                for (index, code) in codes.iter_mut().enumerate().filter(|(_, code)| **code == UNKNOWN) {
                    *code = table.insert(name(index), hashes[index], job)?;
                }
            }
        }
        Ok(all_codes)
    }

    /// The names so far, sorted.
    pub fn sorted(&self, job: &Job) -> Result<SortedNames> {
        let table = self.0.read().unwrap();
        let count = table.codes.len();
        let mut order = Buffer::collect((0..count).map(|code| [0, code as u64]), job)?;
        table.sort(&mut order, 0, job)?;
        let mut sorted = SortedNames {
            ranks: Buffer::zeroed(count, job)?,
            offsets: Buffer::zeroed(count + 1, job)?,
            bytes: Buffer::zeroed(table.offsets[count] as usize, job)?,
        };
        let mut end = 0;
        for (rank, &[_, code]) in order.iter().enumerate() {
            table.look_ahead(&order[rank..], 0);
            if rank % (1 << 16) == 0 {
                job.poll()?;
            }
            let name = table.name(code as u32);
            sorted.bytes[end..][..name.len()].copy_from_slice(name);
            end += name.len();
            sorted.offsets[rank + 1] = end as i64;
            sorted.ranks[code as usize] = rank as u32;
        }
        Ok(sorted)
    }
}

impl Table {
    fn name(&self, code: u32) -> &[u8] {
        name_at(&self.offsets, &self.bytes, code as usize)
    }

    /// Writes the codes of known names, and `UNKNOWN` for new ones and the few that share a hash.
    fn look_up<'a>(&self, name: impl Fn(usize) -> &'a [u8], hashes: &[u32], codes: &mut [u32]) {
        for (code, &hash) in codes.iter_mut().zip(hashes) {
            *code = self.codes.find(spread(hash), |entry| entry.0 == hash).map_or(UNKNOWN, |entry| entry.1);
        }
        let mut known: [&[u8]; BATCH] = [&[]; BATCH];
        for (known, &code) in known.iter_mut().zip(&*codes).filter(|(_, code)| **code != UNKNOWN) {
            *known = self.name(code);
            prefetch(known, 0);
        }
        for (index, code) in codes.iter_mut().enumerate() {
            if known[index] != name(index) {
                *code = UNKNOWN;
            }
        }
    }

    fn insert(&mut self, name: &[u8], hash: u32, job: &Job) -> Result<u32> {
        let is_it = |entry: &(u32, u32)| entry.0 == hash && self.name(entry.1) == name;
        if let Some(entry) = self.codes.find(spread(hash), is_it) {
            return Ok(entry.1);
        }
        let code = self.codes.len();
        if code == MAX_NODES {
            return Err(Error::TooManyNodes(code + 1));
        }
        if code == self.codes.capacity() {
            // The table doubles, and holds both sizes while it does.
            let size = self.codes.allocation_size();
            job.ensure_memory(2 * size)?;
            job.count_as_used(size)?;
            let grown = self.codes.try_reserve(1, |entry| spread(entry.0));
            grown.map_err(|_| Error::AllocationRefused(2 * size))?;
        }
        let start = self.offsets[code] as usize;
        self.bytes.make_room(start + name.len())?;
        self.offsets.make_room(code + 2)?;
        self.bytes[start..][..name.len()].copy_from_slice(name);
        self.offsets[code + 1] = (start + name.len()) as i64;
        self.codes.insert_unique(spread(hash), (hash, code as u32), |entry| spread(entry.0));
        Ok(code as u32)
    }

    /// Starts to fetch the names that a loop over `order` will soon need, from byte `depth` on.
    fn look_ahead(&self, order: &[[u64; 2]], depth: usize) {
        if let Some(&[_, far]) = order.get(32) {
            prefetch(&self.offsets, far as usize);
            prefetch(&self.bytes, self.offsets[order[16][1] as usize] as usize + depth);
        }
    }

    /// Sorts `[key, code]` pairs whose names agree on their first `depth` bytes, a key's worth at a time.
    fn sort(&self, order: &mut [[u64; 2]], depth: usize, job: &Job) -> Result<()> {
        let rest = |code: u64| &self.name(code as u32)[depth..];
        if order.len() < 8 || depth == DEEPEST {
            order.sort_unstable_by_key(|&[_, code]| rest(code));
            return Ok(());
        }
        job.poll()?;
        for at in 0..order.len() {
            self.look_ahead(&order[at..], depth);
            let (rest, mut bytes) = (rest(order[at][1]), [0; 8]);
            let count = rest.len().min(KEY_BYTES);
            bytes[..count].copy_from_slice(&rest[..count]);
            bytes[KEY_BYTES] = count as u8;
            order[at][0] = u64::from_be_bytes(bytes);
        }
        order.sort_unstable_by_key(|&[key, _]| key);
        // Names are distinct, so those that share a key fill it.
        let mut ties = order.chunk_by_mut(|a, b| a[0] == b[0]).filter(|tied| tied.len() > 1);
        ties.try_for_each(|tied| self.sort(tied, depth + KEY_BYTES, job))
    }
}

fn name_at<'a>(offsets: &[i64], bytes: &'a [u8], index: usize) -> &'a [u8] {
    &bytes[offsets[index] as usize..offsets[index + 1] as usize]
}

/// hashbrown takes the slot from a hash's lowest bits and a tag from its highest.
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
