/* Prints the order and the lags of a file as JSON, and then the counts of its symbols.
 *
 *   cargo build --release -p lagscan-c
 *   cc crates/c/examples/analyse.c -Icrates/c/include -Ltarget/release -llagscan_c -o analyse
 *   LD_LIBRARY_PATH=target/release ./analyse dump.bin
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <lagscan.h>

static void require(lagscan_status status) {
    if (status != LAGSCAN_OK) {
        fprintf(stderr, "lagscan: %s\n", lagscan_message());
        exit(2);
    }
}

int main(int argc, char **argv) {
    lagscan_sample *sample;
    require(lagscan_sample_read((const char *const *)argv + 1, (size_t)argc - 1, NULL, &sample));

    lagscan_order_result order;
    require(lagscan_order(sample, NULL, &order));
    puts(order.report.json);
    lagscan_order_free(&order);

    lagscan_options options = {.flags = "{\"max_lag\": 100}"};
    lagscan_lags_result lags;
    require(lagscan_lags(sample, &options, &lags));
    puts(lags.report.json);
    lagscan_lags_free(&lags);

    uint64_t counts[256];
    size_t alphabet = lagscan_sample_alphabet(sample);
    require(lagscan_count(sample, 1, false, NULL, counts, alphabet));
    for (size_t symbol = 0; symbol < alphabet; symbol++) {
        printf("%" PRIu64 "\n", counts[symbol]);
    }

    lagscan_sample_free(sample);
    return 0;
}
