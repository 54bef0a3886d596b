//! `lagscan count`, its output files and its errors.

mod common;

use std::fs;
use std::io::Read;
use std::process::Stdio;

use common::{Folder, random_bytes, shared};
use serde_json::Value;
use statrs::function::gamma::gamma_ur;

fn npy(folder: &Folder, args: &str) -> Vec<u64> {
    folder.text(&format!("count {args} -o counts.npy"));
    let bytes = fs::read(folder.path("counts.npy")).unwrap();
    npyz::NpyFile::new(&bytes[..]).unwrap().into_vec().unwrap()
}

#[test]
fn blocks_are_written_oldest_symbol_first() {
    let folder = Folder::new();
    folder.write("x", [0b1110_0000]);
    assert_eq!(folder.text("count x -k 2"), "00\t4\n10\t1\n11\t2\n");
    assert_eq!(folder.text("count x -k 2 --bit-order lsb"), "00\t4\n01\t1\n11\t2\n");
    assert_eq!(folder.text("count x -k 2 --limit 4"), "10\t1\n11\t2\n");
    assert_eq!(npy(&folder, "x -k 2"), [4, 0, 1, 2]);
    assert_eq!(npy(&folder, "x -k 2 --cyclic"), [4, 1, 1, 2]);
    let summary = folder.json("count x -k 3 -o x.tsv");
    assert_eq!([&summary["k"], &summary["total"], &summary["distinct"]], [3, 6, 4]);
    assert_eq!(
        fs::read_to_string(folder.path("x.tsv")).unwrap(),
        "000\t3\n100\t1\n110\t1\n111\t1\n"
    );
}

#[test]
fn the_longest_blocks_and_names_of_several_characters() {
    let folder = Folder::new();
    assert_eq!(folder.write("x", [0xff; 9]).text("count x -k 64"), "1".repeat(64) + "\t9\n");
    assert_eq!(folder.write("x", "10\n2\n10\n2\n").text("count x -k 2"), "2 10\t1\n10 2\t2\n");
}

#[test]
fn canonical_blocks_join_the_two_strands() {
    let folder = Folder::new();
    // AT is its own reverse complement, and counts once each time.
    folder.write("x.fa", ">a\nAATTGNCA\n").write("rna.fa", ">a\nAAUUG\n");
    assert_eq!(folder.text("count x.fa -k 2 --canonical"), "AA\t2\nAT\t1\nCA\t2\n");
    assert_eq!(
        folder.text("count rna.fa -k 3 --canonical --cyclic"),
        "AAU\t2\nCAA\t1\nGAA\t1\nUCA\t1\n"
    );
    assert_eq!(npy(&folder, "x.fa -k 1 --canonical"), [5, 2, 0, 0]);
    folder.write("x", "1\n2\n3\n4\n1\n").refuses("count x -k 2 --canonical", "A, C, G, T");
}

#[test]
fn a_table_in_many_shards_is_written_in_order() {
    let folder = Folder::new();
    folder.write("x", random_bytes(20_000, 1));
    assert_eq!(npy(&folder, "x -k 18 --memory 100K"), npy(&folder, "x -k 18"));
    assert!(folder.text("count x -k 40 --memory 4M") == folder.text("count x -k 40"));
}

#[test]
fn what_cannot_be_counted_is_refused_and_old_output_stays() {
    let folder = Folder::new();
    folder.write("x", [0x80, 0x81]).write("empty", "").write("out.npy", "old");
    fs::create_dir(folder.path("folder")).unwrap();
    folder.refuses("count empty -k 1", "empty");
    folder.refuses("count absent -k 1", "absent");
    folder.refuses("count folder -k 1", "directory");
    folder.write("x", random_bytes(9999, 3)).refuses("count x -k 32 --memory 2", "--memory");
    folder.write("x", [0x80, 0x81]).refuses("count x -k 0", "from 1 to 64");
    folder.refuses("count x -k 65", "from 1 to 64");
    folder.refuses("count x -k 17 -o out.npy", "has 16");
    folder.refuses("count x -k 33 --cyclic -o out.npy", ".tsv");
    folder.refuses("count x -k 1 -o ./x", "is an input");
    folder.refuses("order x --plot x", "is an input");
    folder.refuses("count x -k 1 -o absent/out.tsv", "absent/out.tsv");
    assert_eq!(fs::read(folder.path("out.npy")).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 4);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let folder = Folder::new();
    folder.write("x", [0x80]).refuses("count x -k 1 -o /dev/full", "No space left");
    let status = folder.command("order x").stdout(fs::File::create("/dev/full").unwrap()).output();
    assert_eq!(status.unwrap().status.code(), Some(2));
}

#[test]
#[cfg(unix)]
fn a_killed_command_leaves_no_partial_file() {
    let folder = Folder::new();
    let mut child = folder.command("simulate --iid 0.3,0.7 -n 1e12 -o x.bin").spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None, "it was still writing");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 0);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    let mut command = folder.write("x", random_bytes(100_000, 2)).command("count x -k 20");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

/// The serial test of NIST SP 800-22, with m = 16 on the first million bits.
#[test]
#[ignore = "needs ../shared"]
fn cyclic_counts_give_the_serial_p_values_of_nist_files_in_shared() {
    let manifest = shared("data/manifest.json");
    let files: Vec<Value> = serde_json::from_slice(&fs::read(&manifest).unwrap()).unwrap();
    let files: Vec<_> = files.iter().filter(|file| file["recomputed"]["serial_m"] == 16).collect();
    assert_eq!(files.len(), 5);
    for file in files {
        let folder = Folder::new();
        folder
            .write("x", fs::read(manifest.with_file_name(file["file"].as_str().unwrap())).unwrap());
        let [a, b, c] = [16, 15, 14].map(|k| {
            let counts = npy(&folder, &format!("x -k {k} --cyclic --limit 1000000"));
            counts.iter().map(|count| count * count).sum::<u64>() as f64 * counts.len() as f64 / 1e6
                - 1e6
        });
        let p_values =
            [gamma_ur(16384.0, (a - b) / 2.0), gamma_ur(8192.0, (a - 2.0 * b + c) / 2.0)];
        for (p, name) in p_values.into_iter().zip(["serial_p1", "serial_p2"]) {
            assert!(
                (p - file["recomputed"][name].as_f64().unwrap()).abs() < 1e-6,
                "{}: {p}",
                file["file"]
            );
        }
    }
}
