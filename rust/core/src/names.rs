//! Numbers the distinct byte strings among many: the names of a table's vertices.
//!
//! Threads add pieces at once, and get codes that depend on their timing. Sorting the names then gives each
//! code its rank, which does not.

use std::sync::RwLock;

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
    /// Open addressing, at most half full: a name's hash and its code plus one, or zeros. Unlike `IdTable`, it
    /// grows, and threads can read it at once. Prefetching halves the time that hashbrown took.
    slots: Buffer<[u32; 2]>,
    count: usize,
    offsets: Buffer<i64>,
    bytes: Buffer<u8>,
}

impl Names {
    /// No names yet.
    pub fn new(job: &Job) -> Result<Self> {
        let (offsets, bytes) = (Buffer::zeroed(1, job)?, Buffer::zeroed(0, job)?);
        Ok(Self(RwLock::new(Table { slots: Buffer::zeroed(16, job)?, count: 0, offsets, bytes })))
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
        let count = table.count;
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
        for &hash in &hashes[..codes.len()] {
            prefetch(&self.slots, hash as usize & (self.slots.len() - 1));
        }
        for (code, &hash) in codes.iter_mut().zip(hashes) {
            *code = self.slots[find_slot(&self.slots, hash, |_| true)][1].wrapping_sub(1);
            prefetch(&self.offsets, *code as usize);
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
        let (slot, code) = (find_slot(&self.slots, hash, |code| self.name(code) == name), self.count);
        if let Some(known) = self.slots[slot][1].checked_sub(1) {
            return Ok(known);
        }
        if code == MAX_NODES {
            return Err(Error::TooManyNodes(code + 1));
        }
        let start = self.offsets[code] as usize;
        self.bytes.make_room(start + name.len())?;
        self.offsets.make_room(code + 2)?;
        self.bytes[start..][..name.len()].copy_from_slice(name);
        self.offsets[code + 1] = (start + name.len()) as i64;
        self.count += 1;
        self.slots[slot] = [hash, self.count as u32];
        if 2 * self.count > self.slots.len() {
            let mut larger = Buffer::zeroed(2 * self.slots.len(), job)?;
            for &entry in self.slots.iter().filter(|entry| entry[1] != 0) {
                let slot = find_slot(&larger, entry[0], |_| false);
                larger[slot] = entry;
            }
            self.slots = larger;
        }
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

/// The slot under `hash` whose code `matches`, or else the free one where it would go.
fn find_slot(slots: &[[u32; 2]], hash: u32, matches: impl Fn(u32) -> bool) -> usize {
    let mut at = hash as usize;
    loop {
        at &= slots.len() - 1;
        match slots[at] {
            [_, 0] => return at,
            [found, code] if found == hash && matches(code - 1) => return at,
            _ => at += 1,
        }
    }
}
