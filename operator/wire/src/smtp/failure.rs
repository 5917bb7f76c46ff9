//! The reply of a server that cannot take a mail just now.

use crate::Transient;

pub(crate) const TRY_LATER: Transient = Transient::before("451");
pub(super) const REPLY: &[u8] = b"451 4.3.0 Local error in processing, try again later\r\n";

/// The replies to `MAIL` and to what is pipelined behind it, if `commands` are just that.
///
/// A real server delivers a mail whose data has ended, and cannot be told to drop one that has
/// begun. So it is refused at its start.
pub(crate) fn refuse_envelope(commands: &[u8]) -> Option<Vec<u8>> {
    let is = |line: &[u8], verb: &[u8]| {
        let start = line.get(..verb.len());
        line.ends_with(b"\n") && start.is_some_and(|start| start.eq_ignore_ascii_case(verb))
    };
    let mut lines = commands.split_inclusive(|byte| *byte == b'\n');
    let mut replies = is(lines.next()?, b"MAIL FROM:").then(|| REPLY.to_vec())?;
    for line in lines {
        let is_envelope = is(line, b"RCPT TO:") || is(line, b"DATA");
        replies.extend(is_envelope.then_some(b"503 5.5.1 Need MAIL first\r\n")?);
    }
    Some(replies)
}
