//! How much of one database connection is held and followed.

use crate::{Frame, MAX_FRAME, Unfollowable};

/// An answer up to this size is one frame, so that holding its reply hides all of it.
pub const WHOLE_ANSWER: usize = 64 << 10;
/// The most characters of a server's error message that are kept.
pub const LONGEST_ERROR: usize = 300;
const MOST_UNANSWERED: usize = 1 << 16;

/// Fails if no further round trip may join so many that await their answers.
pub fn check_pipeline(unanswered: usize) -> Result<(), Unfollowable> {
    if unanswered >= MOST_UNANSWERED {
        return Err(Unfollowable(format!(
            "the consumer pipelines more than {MOST_UNANSWERED} round trips on one database \
             connection; make it wait for their answers"
        )));
    }
    Ok(())
}

pub fn too_long() -> Unfollowable {
    Unfollowable(format!(
        "the consumer sends the database more than {} MiB in one round trip; use a smaller message",
        MAX_FRAME >> 20
    ))
}

/// Passes on as much as has arrived of a message that nobody needs to see whole.
pub fn stream(remaining: &mut usize, buffered: &[u8]) -> Option<Frame> {
    let len = buffered.len().min(*remaining).min(MAX_FRAME);
    *remaining -= len;
    (len > 0).then(|| Frame::forward(len, Vec::new()))
}
