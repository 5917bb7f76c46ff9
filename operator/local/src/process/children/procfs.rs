//! Reads processes and their sockets from `/proc`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{DirEntry, read_dir, read_link};
use std::os::unix::fs::DirEntryExt;

use collider_engine::Ends;

use super::family::{Family, Member};

/// All processes below one.
pub struct Descendants {
    root: i32,
    /// The machine's other processes, which need no second look. Each has the inode of its folder,
    /// since ids are used again.
    strangers: BTreeSet<(i32, u64)>,
}

impl Descendants {
    pub fn of(root: i32) -> Self {
        let strangers = BTreeSet::new();
        Self { root, strangers }
    }

    /// As they are now.
    pub fn family(&mut self) -> Family {
        let listed = numbered("/proc").map(|(pid, entry)| (pid, entry.ino()));
        let (known, others): (BTreeSet<_>, _) =
            listed.partition(|one| self.strangers.contains(one));
        let others = others.into_iter();
        let mut others = Vec::from_iter(others.filter_map(|one| Some((one, status(one.0)?.1))));
        let (mut members, mut parents) = (BTreeMap::new(), vec![self.root]);
        while let Some(next) = parents.pop() {
            for ((pid, _), parent) in others.extract_if(.., |(_, parent)| *parent == next) {
                let sockets = sockets_of(pid);
                members.insert(pid, Member { parent, sockets });
                parents.push(pid);
            }
        }
        // One whose parent has just ended may be an orphan of this family.
        let is_placed = |parent: i32| parent == 0 || !has_ended(parent);
        let placed = others.into_iter().filter(|(_, parent)| is_placed(*parent));
        self.strangers = known;
        self.strangers.extend(placed.map(|(one, _)| one));
        Family(members)
    }
}

/// Whether a process is gone, or only waits for its parent to take note.
pub fn has_ended(process: i32) -> bool {
    status(process).is_none_or(|(state, _)| matches!(state, 'Z' | 'X'))
}

/// The inodes of this network's TCP sockets that are `wanted`, by their own port and their peer's.
pub fn sockets(wanted: impl Fn(u64) -> bool) -> BTreeMap<Ends, u64> {
    let read = |name| std::fs::read_to_string(format!("/proc/self/net/{name}"));
    let tables = ["tcp", "tcp6"].map(|name| read(name).unwrap_or_default());
    let port = |address: &str| u16::from_str_radix(address.rsplit_once(':')?.1, 16).ok();
    let socket = |row: &str| {
        let mut words = row.split_whitespace();
        let (from, to) = (port(words.nth(1)?)?, port(words.next()?)?);
        Some((Ends { from, to }, words.nth(6)?.parse().ok()?))
    };
    let all = tables.iter().flat_map(|table| table.lines());
    let all = all.filter_map(socket);
    all.filter(|(_, inode)| wanted(*inode)).collect()
}

/// The processor time of a process, with that of its children that have ended.
pub fn ticks(process: i32) -> Option<u64> {
    let stat = stat(process)?;
    let times = stat.split_whitespace().skip(11).take(4);
    times.map(|time| time.parse::<u64>().ok()).sum()
}

/// The state of a process, and its parent.
fn status(process: i32) -> Option<(char, i32)> {
    let stat = stat(process)?;
    let mut words = stat.split_whitespace();
    Some((words.next()?.parse().ok()?, words.next()?.parse().ok()?))
}

/// The fields after the name, which is in brackets and may hold anything.
fn stat(process: i32) -> Option<String> {
    let stat = std::fs::read(format!("/proc/{process}/stat")).ok()?;
    Some(String::from_utf8_lossy(&stat).rsplit_once(')')?.1.into())
}

fn sockets_of(process: i32) -> BTreeMap<u64, u32> {
    let socket = |(descriptor, entry): (i32, DirEntry)| {
        let target = read_link(entry.path()).ok()?;
        let inode = target
            .to_str()?
            .strip_prefix("socket:[")?
            .strip_suffix(']')?;
        Some((inode.parse().ok()?, descriptor.cast_unsigned()))
    };
    let folder = format!("/proc/{process}/fd");
    numbered(&folder).filter_map(socket).collect()
}

/// The entries of a folder whose names are numbers.
fn numbered(folder: &str) -> impl Iterator<Item = (i32, DirEntry)> {
    let entries = read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry)))
}
