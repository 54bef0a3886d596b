//! A progress bar on stderr, drawn only on a terminal and only once the work has taken a moment.

use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;
use std::time::Duration;

use crate::Monitor;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

const DELAY: Duration = Duration::from_millis(200);

static BAR: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);

/// With a `total` of 0 there is no end in sight, as on a pipe, and all that can be shown is the bytes so
/// far.
fn style(total: u64) -> ProgressStyle {
    let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let _ = write!(out, "{:.0}", state.per_sec() / 1e6);
    };
    let template = match total {
        0 => "{msg} {decimal_bytes} so far  {decimal_bytes_per_sec}",
        _ => "{msg} {wide_bar} {percent}%  {rate} M symbols/s  {eta} left",
    };
    ProgressStyle::with_template(template).expect("the template is valid").with_key("rate", rate)
}

/// Draws the engine's progress.
pub struct Progress {
    is_drawn: bool,
}

impl Progress {
    /// A bar would garble a table that comes to the same screen meanwhile.
    pub fn new(takes_stdout: bool) -> Self {
        Self {
            is_drawn: io::stderr().is_terminal() && !(takes_stdout && io::stdout().is_terminal()),
        }
    }
}

impl Monitor for Progress {
    fn begin(&self, stage: &str, total: u64) {
        if !self.is_drawn {
            return;
        }
        BAR.reset();
        BAR.set_style(style(total));
        BAR.set_length(total);
        BAR.set_message(stage.to_owned());
    }

    fn advance(&self, symbols: u64) {
        if !self.is_drawn {
            return;
        }
        BAR.inc(symbols);
        if BAR.is_hidden() && BAR.elapsed() > DELAY {
            BAR.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    fn notice(&self, message: &str) {
        let message = super::spelling::as_flags(message);
        let _ = BAR.suspend(|| writeln!(io::stderr(), "lagscan: {message}"));
    }
}

/// Takes the bar off the screen, before a result or an error is printed.
pub fn clear() {
    BAR.finish_and_clear();
}
