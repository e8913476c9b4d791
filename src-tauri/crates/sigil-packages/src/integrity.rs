//! The hashes by which a registry vouches for a tarball.

use aws_lc_rs::digest::{self, Algorithm};
use base64::prelude::{BASE64_STANDARD, Engine};

/// The strongest first. Packages from before 2017 have only SHA-1.
const ALGORITHMS: [(&str, &Algorithm); 4] = [
    ("sha512-", &digest::SHA512),
    ("sha384-", &digest::SHA384),
    ("sha256-", &digest::SHA256),
    ("sha1-", &digest::SHA1_FOR_LEGACY_USE_ONLY),
];

/// The strongest hash in a release's `integrity` or, failing that, its `shasum`.
pub fn strongest(integrity: &str, shasum: &str) -> Option<String> {
    let listed = ALGORITHMS
        .iter()
        .find_map(|(prefix, _)| integrity.split_whitespace().find(|it| it.starts_with(prefix)));
    let legacy = || hex::decode(shasum).ok().filter(|it| !it.is_empty());
    listed
        .map(str::to_owned)
        .or_else(|| Some(format!("sha1-{}", BASE64_STANDARD.encode(legacy()?))))
}

pub fn matches(integrity: &str, bytes: &[u8]) -> bool {
    ALGORITHMS.iter().any(|(prefix, algorithm)| {
        let hash = integrity.strip_prefix(prefix);
        hash.is_some_and(|hash| hash == BASE64_STANDARD.encode(digest::digest(algorithm, bytes)))
    })
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHA1: &str = "a9993e364706816aba3e25717850c26c9cd0d89d";
    const SHA256: &str = "sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=";

    #[test]
    fn the_strongest_hash_decides() {
        let chosen = strongest(&format!("sha1-AAAA {SHA256}"), "00").unwrap();
        assert_eq!(chosen, SHA256);
        assert!(matches(&chosen, b"abc") && !matches(&chosen, b"abd"));
    }

    #[test]
    fn an_old_release_is_checked_by_its_shasum_and_one_with_no_hash_is_not_taken() {
        assert!(matches(&strongest("", SHA1).unwrap(), b"abc"));
        assert_eq!(strongest("md5-AAAA", ""), None);
    }
}
