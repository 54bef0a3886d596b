/* Results, errors, cancelling and fork, as a C program meets them. .ci/bindings builds and runs it. */
#define _POSIX_C_SOURCE 200809L
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <lagscan.h>

#define FLAGS(json) (&(lagscan_options){.flags = json})
#define FAILS(call, status, words) \
    assert((call) == LAGSCAN_ERROR_##status && strstr(lagscan_message(), words))

enum { BYTES = 1 << 24 };

static void results(void) {
    uint8_t symbols[900];
    for (int i = 0; i < 900; i++) symbols[i] = i % 3 == 2;
    lagscan_sample *sample;
    assert(!lagscan_sample_from_symbols(symbols, 900, NULL, &sample));

    uint64_t counts[4];
    assert(!lagscan_count(sample, 2, true, NULL, counts, 4));
    assert(!memcmp(counts, (uint64_t[]){300, 300, 300, 0}, sizeof counts));

    lagscan_blocks blocks;
    assert(!lagscan_count_sparse(sample, 60, false, NULL, &blocks));
    assert(blocks.len == 3 && blocks.codes[0] == 0x249249249249249 && blocks.counts[0] == 281);
    lagscan_blocks_free(&blocks);

    lagscan_order_result order;
    assert(!lagscan_order(sample, FLAGS("{\"max_order\": 4, \"memory\": \"1G\"}"), &order));
    assert(order.verdict == 2 && order.bic == 2 && order.kt == 2 && strstr(order.report.text, "2 by BIC"));
    lagscan_order_free(&order);
    lagscan_order_free(&order);

    lagscan_lags_result lags;
    assert(!lagscan_lags(sample, FLAGS("{\"mu\": 0.4}"), &lags));
    assert(lags.len == 1 && lags.lags[0] == 3 && strstr(lagscan_message(), "`mu` has no effect"));
    lagscan_lags_free(&lags);
    lagscan_sample_free(sample);

    const uint8_t byte = 0x03;
    assert(!lagscan_sample_from_bits(&byte, 1, FLAGS("{\"bit_order\": \"lsb\", \"limit\": 3}"), &sample));
    assert(!lagscan_count(sample, 1, false, NULL, counts, 2) && counts[0] == 1 && counts[1] == 2);
    assert(!*lagscan_message());
    lagscan_sample_free(sample);
}

static void models(void) {
    lagscan_result path, fit, other;
    assert(!lagscan_run("simulate", NULL, NULL, FLAGS("{\"mtd\": [[2, 0.6]], \"n\": 5000, \"seed\": 1}"), &path));
    lagscan_sample *sample;
    assert(path.len == 5000 && !lagscan_sample_from_symbols(path.bytes, path.len, NULL, &sample));
    assert(!lagscan_run("fit", sample, NULL, NULL, &fit) && strstr(fit.report.json, "\"lags\":[2]"));
    assert(!lagscan_run("check", sample, fit.model, NULL, &other));
    assert(strstr(other.report.json, "\"typical\":true") && !other.model && !other.bytes);
    lagscan_result_free(&other);
    assert(!lagscan_run("tree", sample, NULL, FLAGS("{\"output\": \"tree.json\"}"), &other));
    lagscan_result_free(&other);
    assert(!lagscan_run("predict", sample, NULL, FLAGS("{\"model\": \"tree.json\", \"probabilities\": true}"), &other));
    assert(other.len > 5000 * 2 * sizeof(double) && strstr(other.report.text, "The next symbol"));
    lagscan_result_free(&other);

    FAILS(lagscan_run("guess", sample, NULL, NULL, &other), ARGUMENT, "no command");
    FAILS(lagscan_run("check", sample, NULL, NULL, &other), ARGUMENT, "`model`");
    FAILS(lagscan_run("order", NULL, NULL, NULL, &other), ARGUMENT, "data");
    FAILS(lagscan_run("order", sample, fit.model, NULL, &other), ARGUMENT, "no model");
    FAILS(lagscan_run("order", sample, NULL, FLAGS("{\"limit\": 9}"), &other), ARGUMENT, "`limit`");
    lagscan_sample_free(sample);
    const char *file = "tree.json";
    assert(!lagscan_sample_read(&file, 1, FLAGS("{\"format\": \"bits\"}"), &sample));
    FAILS(lagscan_run("tree", sample, NULL, FLAGS("{\"output\": \"tree.json\"}"), &other), ARGUMENT, "is an input");
    lagscan_result_free(&other);
    lagscan_result_free(&fit);
    lagscan_result_free(&path);
    lagscan_sample_free(sample);
}

static void errors(const lagscan_sample *bits) {
    lagscan_sample *sample;
    lagscan_order_result order;
    lagscan_lags_result lags;
    uint64_t counts[4];
    const char *paths[] = {"no/such/file", NULL};
    FAILS(lagscan_sample_read(NULL, 1, NULL, &sample), NULL, "`paths`");
    FAILS(lagscan_sample_read(paths, 2, NULL, &sample), NULL, "`paths[i]`");
    FAILS(lagscan_sample_read(paths, 1, NULL, &sample), IO, "no/such/file");
    FAILS(lagscan_sample_from_bits(NULL, 8, NULL, &sample), NULL, "`bytes`");
    FAILS(lagscan_sample_from_symbols(NULL, 8, NULL, &sample), NULL, "`symbols`");
    FAILS(lagscan_sample_from_bits((const uint8_t *)"", 0, NULL, &sample), DATA, "no symbols");
    assert(!sample && !lagscan_sample_alphabet(sample));
    FAILS(lagscan_order(NULL, NULL, &order), NULL, "`sample`");
    FAILS(lagscan_order(bits, NULL, NULL), NULL, "`result`");
    FAILS(lagscan_count(bits, 2, false, NULL, NULL, 4), NULL, "`counts`");
    FAILS(lagscan_count(bits, 3, false, NULL, counts, 4), ARGUMENT, "must hold 8");
    FAILS(lagscan_order(bits, FLAGS("--max-order 3"), &order), ARGUMENT, "JSON");
    FAILS(lagscan_order(bits, FLAGS("{\"maxorder\": 3}"), &order), ARGUMENT, "max_order");
    FAILS(lagscan_lags(bits, FLAGS("{\"max_lag\": 1000000, \"memory\": 1000}"), &lags), MEMORY, "`memory`");
    lagscan_order_free(&order);
    lagscan_lags_free(&lags);
    lagscan_order_free(NULL);
    lagscan_sample_free(NULL);
}

static bool stop(void *calls, const char *stage, uint64_t done, uint64_t total) {
    assert(stage && done <= total);
    ++*(int *)calls;
    return false;
}

static void cancelling(const lagscan_sample *bits) {
    int calls = 0;
    lagscan_options options = {.flags = "{\"max_lag\": 1000000}", .progress = stop, .context = &calls};
    lagscan_lags_result lags;
    FAILS(lagscan_lags(bits, &options, &lags), CANCELLED, "cancelled");
    assert(calls == 1);
}

static void forking(const lagscan_sample *bits) {
    uint64_t before[256], after[256];
    assert(!lagscan_count(bits, 8, false, NULL, before, 256));
    if (fork() == 0) {
        alarm(120);
        _exit(lagscan_count(bits, 8, false, NULL, after, 256) || memcmp(before, after, sizeof after));
    }
    int status;
    assert(wait(&status) > 0 && status == 0);
}

int main(void) {
    uint8_t *bytes = malloc(BYTES);
    for (int i = 0; i < BYTES; i++) bytes[i] = (uint8_t)(rand() >> 7);
    lagscan_sample *bits;
    assert(!lagscan_sample_from_bits(bytes, BYTES, NULL, &bits));
    results();
    models();
    errors(bits);
    cancelling(bits);
    forking(bits);
    lagscan_sample_free(bits);
    free(bytes);
    return 0;
}
