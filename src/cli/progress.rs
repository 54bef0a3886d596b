//! A progress bar on stderr, drawn only on a terminal and only once the work has taken a moment.

use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;
use std::time::Duration;

use crate::Monitor;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

const DELAY: Duration = Duration::from_millis(200);

static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stderr().is_terminal());

static BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let _ = write!(out, "{:.0}", state.per_sec() / 1e6);
    };
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {percent}%  {rate} M symbols/s  {eta} left");
    let style = style.expect("the template is valid").with_key("rate", rate);
    ProgressBar::hidden().with_style(style)
});

/// Draws the engine's progress.
pub struct Progress;

impl Monitor for Progress {
    fn begin(&self, stage: &str, total: u64) {
        BAR.reset();
        BAR.set_length(total);
        BAR.set_message(stage.to_owned());
    }

    fn advance(&self, symbols: u64) {
        if !*IS_TERMINAL {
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

/// Standard output, for results that are written while the bar is up.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        BAR.suspend(|| io::stdout().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
