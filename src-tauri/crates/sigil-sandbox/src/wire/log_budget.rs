//! How much one call may log. The child applies it to spare the channel, and the parent applies it
//! again because it does not trust the child. A message that passed once passes unchanged.

const MAX_MESSAGES: u32 = 1000;
const MAX_BYTES: usize = 256 << 10;
/// More than the product keeps of a message, so that a secret is masked before any cut can split it.
const MAX_MESSAGE: usize = 20 << 10;
const CUT: &str = "… (cut short)";
const SPENT: &str = "This call has logged as much as it may; the rest of its output is dropped.";

#[derive(Default)]
pub struct LogBudget {
    messages: u32,
    bytes: usize,
    spent: bool,
}

impl LogBudget {
    /// What to log in place of `message`, if anything.
    pub fn admit(&mut self, mut message: String) -> Option<String> {
        if self.spent {
            return None;
        }
        if self.messages >= MAX_MESSAGES || self.bytes >= MAX_BYTES {
            self.spent = true;
            return Some(SPENT.to_owned());
        }
        if message.len() > MAX_MESSAGE {
            message =
                [&message[..message.floor_char_boundary(MAX_MESSAGE - CUT.len())], CUT].concat();
        }
        self.messages += 1;
        self.bytes += message.len();
        Some(message)
    }
}
