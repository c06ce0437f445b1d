// One step of an agent loop: bound a tool's output, then answer the model's call of read_spill.
//
//     cc step.c -o step $(pkg-config --cflags --libs spill)
//     seq 100000 | ./step '^54321$'

#include <spill.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static spill_error *error;

static void check(spill_status status) {
    if (status == SPILL_OK) return;
    fprintf(stderr, "step: %s\n", spill_error_message(error));
    exit(1);
}

static void show_model(spill_bytes text) { printf("%.*s\n\n", (int)text.len, text.data); }

int main(int argc, char **argv) {
    // Once a run. If the store would not open, `store` is NULL, and a session of that still bounds.
    const char *path = "spill.db", *run = "run-1";
    spill_store *store;
    if (spill_store_open(path, strlen(path), NULL, &store, &error) != SPILL_OK) {
        fprintf(stderr, "step: results will be truncated: %s\n", spill_error_message(error));
        spill_error_free(error);
    }
    spill_policy *policy = spill_policy_new();
    check(spill_policy_set_max_bytes(policy, 1024, &error));
    spill_session *session;
    check(spill_session_new(store, run, strlen(run), policy, &session, &error));
    spill_policy_free(policy);
    spill_store_free(store);

    // The tool's output is our input. For one that is already in memory, spill_bound is a single call.
    spill_bound_writer *writer;
    check(spill_bound_writer_new(session, NULL, &writer, &error));
    char piece[65536];
    for (size_t len; (len = fread(piece, 1, sizeof piece, stdin)) > 0;) {
        check(spill_bound_writer_write(writer, piece, len, &error));
    }
    spill_bounded *bounded;
    check(spill_bound_writer_finish(writer, &bounded, &error));
    spill_bound_writer_free(writer);
    show_model(spill_bounded_text(bounded));

    // A model would write these arguments, with the locator from the notice. A host passes them on unparsed.
    if (spill_bounded_outcome(bounded) == SPILL_OUTCOME_SPILLED) {
        spill_bytes locator = spill_bounded_locator(bounded);
        char arguments[512];
        snprintf(arguments, sizeof arguments, "{\"locator\": \"%.*s\", \"pattern\": \"%s\"}",
                 (int)locator.len, locator.data, argc > 1 ? argv[1] : "error");
        spill_reply *reply;
        check(spill_call_tool(session, arguments, strlen(arguments), &reply, &error));
        show_model(spill_reply_text(reply));
        spill_reply_free(reply);
    }
    spill_bounded_free(bounded);
    spill_session_free(session);
}
