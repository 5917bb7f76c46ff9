//! A network, a host name and some files of a process's own.

use std::io;
use std::path::{Path, PathBuf};

use rustix::mount::{MountPropagationFlags, mount_bind, mount_change};
use rustix::process::{getegid, geteuid};

use crate::{OWN_ADDRESS, kernel};

/// Moves this process and its children into them. Each of `files` hides the file at the path beside
/// it, if the machine has one. The process must have one thread. After a failure it may have lost its
/// user, and must start nothing.
pub fn enter_namespaces(host_name: &str, files: &[(PathBuf, String)]) -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    // Anyone may have the others in a user namespace. The user stays who they are in it.
    if user != 0 || kernel::unshare(false).is_err() {
        kernel::unshare(true)?;
        std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        std::fs::write("/proc/self/setgroups", "deny")?;
        std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    rustix::system::sethostname(host_name.as_bytes())?;
    kernel::raise_loopback()?;
    add_own_address()?;
    // As in a container. Where this is read-only, low ports stay root's.
    let _ = std::fs::write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
    mount_change(
        "/",
        MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC,
    )?;
    for (file, path) in files.iter().filter(|(_, path)| Path::new(path).exists()) {
        mount_bind(file, path)?;
    }
    Ok(())
}

/// Gives a network that has only loopback the [`OWN_ADDRESS`].
pub fn add_own_address() -> io::Result<()> {
    kernel::add_address(OWN_ADDRESS)
}
