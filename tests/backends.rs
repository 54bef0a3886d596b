//! Choosing a back end, `backends` and `bench`, through the binary.

mod common;

use std::io::Write;

use common::{Folder, random_bytes};
use serde_json::{Value, json};

/// Whether `--backend gpu` can run. If not the test is skipped, unless `LAGSCAN_REQUIRE_GPU` is set.
fn has_gpu(folder: &Folder) -> bool {
    let gpu = &folder.json("backends")["backends"][2];
    if gpu["available"] == false {
        assert!(std::env::var_os("LAGSCAN_REQUIRE_GPU").is_none(), "{}", gpu["detail"]);
        // The test harness hides what `eprintln!` writes.
        _ = writeln!(std::io::stderr(), "skipped a GPU test: {}", gpu["detail"]);
    }
    gpu["available"] == true
}

fn with_bits(len: usize) -> Folder {
    let folder = Folder::new();
    folder.write("bits.bin", random_bytes(len, 1));
    folder
}

/// Checks that the GPU's result is the CPU's, and that each names its back end.
fn check_same(folder: &Folder, command: &str) {
    let [gpu, simd] = ["gpu", "simd"].map(|backend| {
        let mut result = folder.json(&format!("{command} --backend {backend}"));
        assert_eq!(result["backend"].take(), backend, "{command}");
        result
    });
    assert_eq!(gpu, simd, "{command}");
}

#[test]
fn the_gpu_gives_the_results_of_the_cpu() {
    let folder = with_bits(20_000);
    if !has_gpu(&folder) {
        return;
    }
    folder.text("simulate --mtd 1:0.2,33:0.2 -n 60000 --seed 1 --format bits -o chain.bin");
    for command in [
        "order chain.bin",
        "order bits.bin --max-order 19 --memory 8M",
        "count -k 21 --cyclic bits.bin",
        "lags chain.bin --max-lag 300",
        "lags chain.bin --max-lag 65 --method fsc",
    ] {
        check_same(&folder, command);
    }
    assert_eq!(folder.json("count -k 60 bits.bin --backend gpu")["backend"], "simd");
    let said =
        folder.command("order bits.bin --max-order 50 --backend gpu").output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains("no kernel"));
}

/// The default limit of a binding, and all that the software adapter has, is 128 MiB.
#[test]
fn a_file_larger_than_a_binding_is_counted() {
    let folder = Folder::new();
    if !has_gpu(&folder) {
        return;
    }
    // Mostly zeros, which a software adapter counts quickly.
    let mut bytes = vec![0; 130 << 20];
    for (seed, piece) in (0..).zip(bytes.chunks_mut((1 << 20) - 50)) {
        piece[..5000].copy_from_slice(&random_bytes(5000, seed));
    }
    folder.write("large.bin", bytes);
    let table =
        |backend| folder.text(&format!("count -k 14 large.bin --format bits --backend {backend}"));
    assert!(table("gpu") == table("simd"));
}

#[test]
fn without_an_adapter_gpu_is_refused_and_auto_carries_on() {
    let folder = with_bits(100);
    let run =
        |args| folder.command(args).env("WGPU_ADAPTER_NAME", "no such card").output().unwrap();
    let refused = run("count -k 3 bits.bin --backend gpu");
    assert_eq!((refused.status.code(), refused.stdout.len()), (Some(2), 0));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("no GPU can be used"));

    let json = |args| serde_json::from_slice::<Value>(&run(args).stdout).unwrap();
    assert_eq!(json("count -k 3 bits.bin --json")["backend"], "simd");
    let offer = json("backends --json");
    assert_eq!((&offer["auto"], &offer["adapters"]), (&json!("simd"), &json!([])));
    assert_eq!(offer["backends"][2]["available"], false);
    assert!(String::from_utf8_lossy(&run("backends").stdout).contains("gpu     unavailable: "));
}

/// The dynamic loader reports each library that it opens.
#[cfg(all(target_os = "linux", target_env = "gnu", feature = "gpu"))]
#[test]
fn a_small_job_loads_no_driver() {
    let folder = with_bits(10_000);
    let loads_driver = |args| {
        let output = folder.command(args).env("LD_DEBUG", "libs").output().unwrap();
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stderr).contains("libvulkan")
    };
    assert!(loads_driver("backends"));
    assert!(!loads_driver("order bits.bin") && !loads_driver("lags bits.bin"));
}

#[test]
fn bench_times_every_back_end_and_the_yardsticks() {
    let folder = with_bits(2000);
    let report = folder.json("bench bits.bin --memory 16M --plot speeds.svg");
    let timings = report["timings"].as_array().unwrap();
    let gpu = has_gpu(&folder).then_some("gpu");
    for backend in ["simd", "scalar", "yardstick"].into_iter().chain(gpu) {
        for (kernel, size, value) in [("blocks", "k", 16), ("lags", "d", 1024)] {
            let wanted =
                |t: &&Value| t["backend"] == backend && t["kernel"] == kernel && t[size] == value;
            let timing = timings.iter().find(wanted).unwrap();
            assert!(
                timing["symbols"] == 16_000 && timing["symbols_per_second"].as_f64() > Some(0.0)
            );
        }
    }
    assert_eq!(report["adapter"].is_object(), gpu.is_some());
    assert!(std::fs::read_to_string(folder.path("speeds.svg")).unwrap().contains("lags, d = 4096"));

    let text = folder.text("bench bits.bin --memory 1M --backend simd");
    assert!(text.contains("All counts are equal") && !text.contains("gpu"), "{text}");
}
