//! A host name of a process's own.
//!
//! Replicas often tell themselves apart by it: two Celery workers of one name cannot both start.

use std::io;
use std::net::Ipv4Addr;

/// The name for the process of this number. It is an address of loopback, because many programs
/// look their own name up, and nothing else resolves without a change to the machine.
pub fn host_name(process: u32) -> String {
    Ipv4Addr::from_bits(Ipv4Addr::new(127, 1, 0, 1).to_bits() + process % (1 << 16)).to_string()
}

/// Gives this process and its children the name. It must have one thread. After a failure it may
/// have lost its user, and must start nothing.
#[cfg(target_os = "linux")]
#[expect(deprecated, reason = "only unsharing the table of files is unsound")]
pub(super) fn assume(name: &[u8]) -> io::Result<()> {
    use rustix::process::{getegid, geteuid};
    use rustix::thread::{UnshareFlags, unshare};

    let (user, group) = (geteuid(), getegid().as_raw());
    if user.is_root() {
        unshare(UnshareFlags::NEWUTS)?;
    } else {
        // Anyone may name a host in a user namespace. The user stays who they are in it.
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWUTS)?;
        std::fs::write("/proc/self/uid_map", format!("{0} {0} 1", user.as_raw()))?;
        std::fs::write("/proc/self/setgroups", "deny")?;
        std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    Ok(rustix::system::sethostname(name)?)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn assume(_: &[u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
