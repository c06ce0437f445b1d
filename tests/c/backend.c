// The edges of a host's own store. tests/conformance runs a whole one.

#include "support.h"

static int32_t refuse_to_begin(void *context, const char *draft, size_t len, void **writer,
                               spill_response *response) {
    (void)context, (void)writer;
    CHECK(strlen(draft) == len);
    // Freed at once, to show that the text is copied.
    char *message = strdup("the archive takes no writes");
    spill_response_set_text(response, S(message));
    free(message);
    return SPILL_UNSUPPORTED;
}

static int32_t list_a_stray_object(void *context, const char *prefix, size_t len, spill_response *response) {
    ++*(int *)context;
    if (len == 0) spill_response_add_object(response, S("notes.txt"), 5, 0);
    return prefix[len] == '\0' ? SPILL_OK : SPILL_IO;
}

static int32_t read_nothing(void *context, const char *key, size_t key_len, uint64_t offset, void *buffer,
                            size_t len, size_t *filled, spill_response *response) {
    (void)context, (void)key, (void)key_len, (void)offset, (void)buffer, (void)len, (void)filled,
        (void)response;
    return SPILL_NOT_FOUND;
}

static void unreachable_callback(void) { FAIL("no writer began, and no object is the library's"); }

// The context counts listings. It is on the heap, so that the sanitizer sees it freed exactly once.
static spill_backend read_only_backend(void) {
    spill_backend table = {.size = sizeof table, .context = calloc(1, sizeof(int)), .free = free};
    table.begin = refuse_to_begin;
    table.list = list_a_stray_object;
    table.read = read_nothing;
    table.write = (__typeof__(table.write))unreachable_callback;
    table.commit = (__typeof__(table.commit))unreachable_callback;
    table.abort = (__typeof__(table.abort))unreachable_callback;
    table.remove = (__typeof__(table.remove))unreachable_callback;
    return table;
}

TEST(a_hosts_refusal_reaches_the_caller_with_its_status_and_text) {
    spill_backend table = read_only_backend();
    OWNED(store) store;
    OK(spill_store_with_backend, &table, NULL, &store);
    memset(&table, 0, sizeof table);
    OWNED(session) session = session_of(store, "a", NULL);
    expect_unsaved(session, SPILL_UNSUPPORTED, "the archive takes no writes");
}

TEST(a_collection_leaves_the_hosts_other_objects_alone) {
    spill_backend table = read_only_backend();
    OWNED(store) store;
    OK(spill_store_with_backend, &table, NULL, &store);
    uint64_t artifacts, unfinished;
    OK(spill_store_collect, store, 1, false, NULL, &artifacts, NULL, &unfinished);
    CHECK(artifacts == 0 && unfinished == 0 && *(int *)table.context > 0);
}

TEST(a_table_that_lacks_a_callback_is_refused_and_its_context_freed) {
    spill_backend table = read_only_backend();
    table.read = NULL;
    spill_store *store;
    FAILS(SPILL_NULL_POINTER, "read", spill_store_with_backend, &table, NULL, &store);
    FAILS(SPILL_NULL_POINTER, "backend", spill_store_with_backend, NULL, NULL, &store);
}
