//! Vertex and edge labels as hashes, equal exactly when the labels are.

use super::hash::{Hash, Kind};
use crate::runtime::{map_slices, part_count};
use crate::{Buffer, Error, Job, Result};

/// A label, or one entry of a label that is a row. Numbers compare by exact value, whatever their type.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// A whole number.
    Integer(i128),
    /// Any float but NaN.
    Float(f64),
    /// A number that no `f64` equals, in decimal as `p` or, in lowest terms, `p/q`.
    Ratio(&'a str),
    /// A string, which equals no number.
    Text(&'a str),
}

impl Value<'_> {
    #[inline(always)]
    fn encode(self, bytes: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Integer(number) if number.unsigned_abs() <= 1 << 53 => {
                encode_float(number as i64 as f64, bytes)
            }
            // The cast back saturates, which would pass `i128::MAX` off as exact.
            Self::Integer(number) if number as f64 as i128 == number && number != i128::MAX => {
                encode_float(number as f64, bytes);
            }
            Self::Integer(number) => encode_text(1, &number.to_string(), bytes),
            Self::Float(number) if number.is_nan() => return None,
            Self::Float(number) => encode_float(number, bytes),
            Self::Ratio(digits) => encode_text(1, digits, bytes),
            Self::Text(text) => encode_text(2, text, bytes),
        }
        Some(())
    }
}

#[inline]
fn encode_float(number: f64, bytes: &mut Vec<u8>) {
    let mut encoded = [0; 9];
    // Adding zero turns -0.0 into 0.0.
    encoded[1..].copy_from_slice(&(number + 0.0).to_le_bytes());
    bytes.extend_from_slice(&encoded);
}

fn encode_text(tag: u8, text: &str, bytes: &mut Vec<u8>) {
    bytes.push(tag);
    bytes.extend((text.len() as u64).to_le_bytes());
    bytes.extend(text.as_bytes());
}

/// The label 0, which stands in where there are no labels.
pub(super) fn no_label() -> Hash {
    Hash::of_bytes(&[0; 9], Kind::Label)
}

/// Hashes `count` labels, where `label(i)` lists the i-th one's values. A row of one value is that value.
pub fn hash_labels<'a, Row: IntoIterator<Item = Value<'a>>>(
    count: usize,
    label: impl Fn(usize) -> Row + Sync,
    job: &Job,
) -> Result<Buffer<Hash>> {
    let mut hashes = Buffer::zeroed(count, job)?;
    let width = if count == 0 { 0 } else { label(0).into_iter().size_hint().0 };
    let parts = part_count(job, count.saturating_mul(8 + width));
    map_slices(job, "hashing labels", &mut hashes, parts, |first, hashes| {
        let mut bytes = Vec::new();
        for (index, hash) in (first..).zip(hashes) {
            bytes.clear();
            label(index)
                .into_iter()
                .try_for_each(|value| value.encode(&mut bytes))
                .ok_or(Error::NanLabel(index))?;
            *hash = Hash::of_bytes(&bytes, Kind::Label);
            if index % 4096 == 4095 {
                job.poll()?;
            }
        }
        Ok(())
    })?;
    Ok(hashes)
}
