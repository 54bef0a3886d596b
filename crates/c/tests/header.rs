//! The committed header is what the source gives.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_header_is_fresh() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let builder =
        cbindgen::Builder::new().with_config(cbindgen::Config::from_root_or_default(root));
    let mut fresh = Vec::new();
    builder.with_src(root.join("src/lib.rs")).generate().unwrap().write(&mut fresh);
    let header = root.join("include/lagscan.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&header, &fresh).unwrap();
    }
    assert!(fs::read(header).unwrap() == fresh, "run UPDATE_HEADER=1 cargo test -p lagscan-c");
}
