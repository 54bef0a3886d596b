//! Spells the options that a message names as the flags of the command line.

/// Turns `` `max_order` `` into `--max-order`, and `` `format=bits` `` into `--format bits`. Other
/// text in backticks stays as it is.
pub fn as_flags(message: &str) -> String {
    let commands = std::cell::LazyCell::new(super::flags::lagscan);
    let flag = |option: &str| {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let long = name.replace('_', "-");
        let mut flags = commands.get_subcommands().flat_map(clap::Command::get_arguments);
        flags.find(|flag| flag.get_long() == Some(&long))?;
        Some(match value {
            "" => format!("--{long}"),
            _ if value.starts_with('-') => format!("--{long}={value}"),
            _ => format!("--{long} {value}"),
        })
    };
    crate::text::respell(message, flag)
}
