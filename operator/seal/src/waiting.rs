//! Whether a process is waiting to read from a socket. Of several processes that share one, that
//! tells which has asked something on it.

use std::fs::{File, read_dir, read_to_string};
use std::os::unix::fs::FileExt;

use libc::c_long;

/// The most descriptors of one `poll` that are read.
const MOST: u64 = 4096;

/// How a call names what it waits for.
enum Call {
    Read,
    Poll,
    Select,
    Epoll,
}

/// Whether any thread of `process` is blocked in a call that waits for this descriptor.
pub fn waits_to_read(process: i32, descriptor: u32) -> bool {
    let threads = read_dir(format!("/proc/{process}/task")).into_iter();
    threads.flatten().flatten().any(|thread| {
        let call = read_to_string(thread.path().join("syscall")).unwrap_or_default();
        waits_in(&call, process, descriptor) == Some(true)
    })
}

/// `line` has a call's number and then its arguments, or else says that the thread is running.
fn waits_in(line: &str, process: i32, descriptor: u32) -> Option<bool> {
    let mut words = line.split_whitespace();
    let call = call_of(words.next()?.parse().ok()?)?;
    let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
    let (first, second) = (argument()?, argument()?);
    let read = |at: u64, length: u64| {
        let (memory, mut bytes) = (format!("/proc/{process}/mem"), vec![0; length as usize]);
        File::open(memory)
            .ok()?
            .read_exact_at(&mut bytes, at)
            .ok()?;
        Some(bytes)
    };
    Some(match call {
        Call::Read => first as u32 == descriptor,
        Call::Poll => {
            let size = size_of::<libc::pollfd>();
            let entries = read(first, second.min(MOST) * size as u64)?;
            (entries.chunks(size)).any(|entry| entry.starts_with(&descriptor.to_ne_bytes()))
        }
        Call::Select if descriptor >= first as u32 || second == 0 => false,
        Call::Select => {
            let byte = read(second.wrapping_add(u64::from(descriptor / 8)), 1)?;
            byte.first()? & (1 << (descriptor % 8)) != 0
        }
        Call::Epoll => {
            let set = read_to_string(format!("/proc/{process}/fdinfo/{}", first as u32)).ok()?;
            let members = set.lines().filter_map(|line| line.strip_prefix("tfd:"));
            let mut members = members.filter_map(|rest| rest.split_whitespace().next());
            members.any(|member| member.parse() == Ok(descriptor))
        }
    })
}

fn call_of(number: c_long) -> Option<Call> {
    Some(match number {
        libc::SYS_read | libc::SYS_readv | libc::SYS_recvfrom | libc::SYS_recvmsg => Call::Read,
        libc::SYS_ppoll => Call::Poll,
        libc::SYS_pselect6 => Call::Select,
        libc::SYS_epoll_pwait | libc::SYS_epoll_pwait2 => Call::Epoll,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => Call::Poll,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_select => Call::Select,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => Call::Epoll,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::os::fd::AsRawFd;
    use std::os::unix::net::UnixStream;
    use std::time::{Duration, Instant};

    use rustix::event::{PollFd, PollFlags, epoll, poll};

    use super::*;

    #[test]
    fn a_wait_is_seen_for_its_own_socket_alone() {
        let ways: [fn(&UnixStream); 3] = [
            |mut socket| socket.read_exact(&mut [0]).unwrap(),
            |socket| _ = poll(&mut [PollFd::new(socket, PollFlags::IN)], None),
            |socket| {
                let set = epoll::create(epoll::CreateFlags::empty()).unwrap();
                let data = epoll::EventData::new_u64(0);
                epoll::add(&set, socket, data, epoll::EventFlags::IN).unwrap();
                let _ = epoll::wait(&set, &mut [std::mem::MaybeUninit::uninit()], None);
            },
        ];
        let process = std::process::id().cast_signed();
        let is_awaited = |one: &UnixStream| waits_to_read(process, one.as_raw_fd().cast_unsigned());
        for wait in ways {
            let (near, mut far) = UnixStream::pair().unwrap();
            let seen = std::thread::scope(|scope| {
                scope.spawn(|| wait(&near));
                let deadline = Instant::now() + Duration::from_secs(10);
                while !is_awaited(&near) && Instant::now() < deadline {
                    std::thread::yield_now();
                }
                let seen = (is_awaited(&near), is_awaited(&far));
                far.write_all(&[0]).unwrap();
                seen
            });
            assert_eq!(seen, (true, false));
        }
    }
}
