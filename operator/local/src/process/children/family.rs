//! The processes of one replica, and which of them count as children. Nothing here does I/O.

use std::collections::BTreeMap;

/// By their ids.
pub struct Family(pub BTreeMap<i32, Member>);

pub struct Member {
    pub parent: i32,
    /// The inode of each socket that it has open, with a descriptor for it.
    pub sockets: BTreeMap<u64, u32>,
}

impl Family {
    /// If not, one process does all the talking.
    pub fn has_two_with_sockets(&self) -> bool {
        let talking = self.0.values().filter(|one| !one.sockets.is_empty());
        talking.count() > 1
    }

    /// Each process that has this socket, with its descriptor for it.
    pub fn holders(&self, socket: u64) -> Vec<(i32, u32)> {
        let all = self.0.iter();
        all.filter_map(|(pid, one)| Some((*pid, *one.sockets.get(&socket)?)))
            .collect()
    }

    /// Whether `process` can die while those live on that have these connections to the broker. A
    /// process that has only inherited one does not count as having it.
    pub fn is_child(&self, process: i32, brokers: &[u64]) -> bool {
        let owners = Vec::from_iter(brokers.iter().flat_map(|socket| self.owners(*socket)));
        let depends = |owner: &i32| self.lineage(*owner).any(|(pid, _)| pid == process);
        self.0.contains_key(&process) && !owners.is_empty() && !owners.iter().any(depends)
    }

    fn owners(&self, socket: u64) -> impl Iterator<Item = i32> {
        let holders = self.holders(socket).into_iter().map(|(pid, _)| pid);
        holders.filter(move |pid| {
            let mut ancestors = self.lineage(*pid).skip(1);
            !ancestors.any(|(_, one)| one.sockets.contains_key(&socket))
        })
    }

    /// A process, its parent, and so on.
    fn lineage(&self, process: i32) -> impl Iterator<Item = (i32, &Member)> {
        let member = |pid| Some((pid, self.0.get(&pid)?));
        std::iter::successors(member(process), move |(_, one)| member(one.parent))
            .take(self.0.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BROKER: u64 = 70;

    /// The children among processes, each given with its parent and whether it has the broker's socket.
    fn children(processes: &[(i32, i32, bool)]) -> Vec<i32> {
        let members = processes.iter().map(|&(pid, parent, has_broker)| {
            let sockets = BTreeMap::from_iter(has_broker.then_some((BROKER, 3)));
            (pid, Member { parent, sockets })
        });
        let family = Family(members.collect());
        (0..10)
            .filter(|pid| family.is_child(*pid, &[BROKER]))
            .collect()
    }

    #[test]
    fn neither_a_worker_nor_its_wrapper_is_a_child() {
        assert!(children(&[(2, 1, false), (3, 2, false), (4, 3, true)]).is_empty());
    }

    #[test]
    fn a_child_may_have_inherited_the_broker() {
        assert_eq!(
            children(&[(2, 1, true), (3, 2, true), (4, 2, false)]),
            [3, 4]
        );
    }

    #[test]
    fn a_worker_beside_the_reader_is_a_child() {
        assert_eq!(children(&[(2, 1, false), (3, 2, true), (4, 2, false)]), [4]);
    }

    #[test]
    fn nothing_is_a_child_while_the_reader_is_unknown() {
        assert!(children(&[(2, 1, false), (3, 2, false)]).is_empty());
    }
}
