//! The calls to the kernel that no safe library has. All of the workspace's `unsafe` is here.

#![allow(unsafe_code)]

use std::io;
use std::net::Ipv4Addr;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, sock_filter};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketType};
use rustix::thread::UnshareFlags;

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;
/// No call has this one, so a guarded program cannot start, and the machine counts as having no guard.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const ARCHITECTURE: u32 = 0;
/// Calls from this number on are those of x32.
const FOREIGN: u32 = 0x4000_0000;

const ADD_FD: libc::Ioctl = libc::_IOW::<libc::seccomp_notif_addfd>(b'!' as u32, 3);
const RECEIVE: libc::Ioctl = libc::_IOWR::<libc::seccomp_notif>(b'!' as u32, 0);
const SEND: libc::Ioctl = libc::_IOWR::<libc::seccomp_notif_resp>(b'!' as u32, 1);

/// A filter whose calls wait for a reply.
pub struct Filter(OwnedFd);

/// How a call ends.
#[derive(Clone, Copy)]
pub enum Reply {
    /// The kernel carries it out.
    Proceed,
    Return(u64),
    Fail(Errno),
}

impl Filter {
    /// Puts it on this thread, and on all that the thread starts.
    pub fn install() -> io::Result<Self> {
        let step = |code: u32, k, jt, jf| sock_filter {
            code: code as u16,
            jt,
            jf,
            k,
        };
        let load = |offset| step(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
        let end = |action| step(BPF_RET, action, 0, 0);
        let when = |test, value, action| [step(BPF_JMP | test, value, 0, 1), end(action)];
        let unless = |value, action| [step(BPF_JMP | BPF_JEQ, value, 1, 0), end(action)];
        let missing = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;
        let (wait, allow) = (libc::SECCOMP_RET_USER_NOTIF, libc::SECCOMP_RET_ALLOW);
        // The offsets are those of the architecture, the call's number and its sixth argument.
        let mut steps = [
            &[load(4)][..],
            &unless(ARCHITECTURE, missing),
            &[load(0)],
            &when(BPF_JGE, FOREIGN, missing),
            // A ring would connect with no call. Its users all have another way.
            &when(BPF_JEQ, libc::SYS_io_uring_setup as u32, missing),
            &when(BPF_JEQ, libc::SYS_connect as u32, wait),
            &when(BPF_JEQ, libc::SYS_bind as u32, wait),
            &when(BPF_JEQ, libc::SYS_sendmsg as u32, wait),
            &when(BPF_JEQ, libc::SYS_sendmmsg as u32, wait),
            &unless(libc::SYS_sendto as u32, allow),
            &[load(56)],
            &when(BPF_JEQ, 0, allow),
            &[end(wait)],
        ]
        .concat();
        let program = libc::sock_fprog {
            len: steps.len() as u16,
            filter: steps.as_mut_ptr(),
        };
        rustix::thread::set_no_new_privs(true)?;
        let install = |more: libc::c_ulong| {
            let flags =
                libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
            let mode = libc::SECCOMP_SET_MODE_FILTER;
            // SAFETY: `program` and its steps outlive the call, which only reads them.
            checked(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags | more, &program) })
        };
        // Before Linux 5.19 a signal can cut a call short while the guard is working on it.
        let fd = install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))?;
        // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
        Ok(Self(unsafe { OwnedFd::from_raw_fd(fd as i32) }))
    }

    /// Waits for a call.
    pub fn receive(&self) -> io::Result<libc::seccomp_notif> {
        // SAFETY: it holds only numbers, and the kernel wants them zero.
        let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request writes one such struct.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), RECEIVE, &mut call) }.into())?;
        Ok(call)
    }

    /// Lets a call end. It fails if the caller has gone.
    pub fn reply(&self, id: u64, reply: Reply) -> io::Result<()> {
        let (val, error, flags) = match reply {
            Reply::Proceed => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Reply::Return(value) => (value.cast_signed(), 0, 0),
            Reply::Fail(error) => (0, -error.raw_os_error(), 0),
        };
        let mut reply = libc::seccomp_notif_resp {
            id,
            val,
            error,
            flags,
        };
        // SAFETY: this request reads one such struct.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), SEND, &mut reply) }.into()).map(drop)
    }

    /// Gives the caller `socket` in place of its descriptor `number`.
    pub fn replace(
        &self,
        id: u64,
        number: u32,
        socket: BorrowedFd<'_>,
        flags: u32,
    ) -> io::Result<()> {
        let request = libc::seccomp_notif_addfd {
            id,
            flags: libc::SECCOMP_ADDFD_FLAG_SETFD as u32,
            srcfd: socket.as_raw_fd().cast_unsigned(),
            newfd: number,
            newfd_flags: flags,
        };
        // SAFETY: this request reads one such struct.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), ADD_FD, &request) }.into()).map(drop)
    }
}

impl std::os::fd::AsFd for Filter {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Moves this process to a new network, with mounts and a host name of its own.
pub fn unshare(with_user: bool) -> io::Result<()> {
    let mut flags = UnshareFlags::NEWNET | UnshareFlags::NEWNS | UnshareFlags::NEWUTS;
    flags.set(UnshareFlags::NEWUSER, with_user);
    // SAFETY: only unsharing the table of files is unsound.
    Ok(unsafe { rustix::thread::unshare_unsafe(flags) }?)
}

/// Turns on the one interface of a new network.
pub fn raise_loopback() -> io::Result<()> {
    let mut request = request_for(b"lo");
    request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
    configure(libc::SIOCSIFFLAGS, &request)
}

/// Gives that interface one more address.
pub fn add_address(address: Ipv4Addr) -> io::Result<()> {
    let (mut request, mut sa_data) = (request_for(b"lo:1"), [0; 14]);
    sa_data[2..6].copy_from_slice(&address.octets().map(|byte| byte as libc::c_char));
    let sa_family = libc::AF_INET as libc::sa_family_t;
    request.ifr_ifru.ifru_addr = libc::sockaddr { sa_family, sa_data };
    configure(libc::SIOCSIFADDR, &request)
}

fn request_for(interface: &[u8]) -> libc::ifreq {
    // SAFETY: it holds only numbers and a pointer, for which zero is valid.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    for (place, letter) in request.ifr_name.iter_mut().zip(interface) {
        *place = *letter as libc::c_char;
    }
    request
}

fn configure(what: libc::c_ulong, request: &libc::ifreq) -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: both requests that are made read one such struct.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), what as libc::Ioctl, request) }.into())
        .map(drop)
}

fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    match result {
        ..0 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}
