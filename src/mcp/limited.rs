//! Input that ends at the first line past the limit, which the transport would otherwise buffer without bound.

use super::tools::MAX_REQUEST_BYTES;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use std::{io, pin::Pin};
use tokio::io::{AsyncRead, ReadBuf};

pub struct Lines<R> {
    input: R,
    line_bytes: usize,
    was_too_long: Arc<OnceLock<()>>,
}

impl<R> Lines<R> {
    pub fn new(input: R) -> (Self, Arc<OnceLock<()>>) {
        let was_too_long = Arc::new(OnceLock::new());
        (
            Self {
                input,
                line_bytes: 0,
                was_too_long: was_too_long.clone(),
            },
            was_too_long,
        )
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Lines<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.line_bytes as u64 > MAX_REQUEST_BYTES {
            self.was_too_long.get_or_init(|| ());
            return Poll::Ready(Ok(()));
        }
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.input).poll_read(context, buffer))?;
        let read = &buffer.filled()[start..];
        self.line_bytes = memchr::memrchr(b'\n', read)
            .map_or(self.line_bytes + read.len(), |at| read.len() - at - 1);
        Poll::Ready(Ok(()))
    }
}
