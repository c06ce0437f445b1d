// Frees, closing and forking.

#include <unistd.h>

#include "support.h"

TEST(every_free_accepts_null) {
    spill_artifact_free(NULL);
    spill_artifacts_free(NULL);
    spill_bound_writer_free(NULL);
    spill_bounded_free(NULL);
    spill_buffer_free(NULL);
    spill_call_free(NULL);
    spill_error_free(NULL);
    spill_options_free(NULL);
    spill_page_free(NULL);
    spill_policy_free(NULL);
    spill_reply_free(NULL);
    spill_save_writer_free(NULL);
    spill_session_free(NULL);
    spill_store_close(NULL);
    spill_store_free(NULL);
    spill_tool_free(NULL);
}

enum { STORE, SESSION, WRITER, PAGE, HANDLES };

// Frees the handles in this order, and uses those that are left after each free.
static void free_in_order(const int order[HANDLES]) {
    spill_store *store = open_store("spill.db", NULL);
    spill_session *session = session_of(store, "a", NULL);
    locator at = save(session, bytes_of("hello"));
    spill_save_writer *writer;
    spill_page *page;
    OK(spill_save_writer_new, session, NULL, &writer);
    OK(spill_read, session, S(at.text), 0, 0, &page);
    for (int i = 0; i < HANDLES; i++) {
        if (store) CHECK(artifacts_in(store) == 1);
        if (session) CHECK(owns(session, at));
        if (writer) OK(spill_save_writer_write, writer, S("more"));
        if (page) IS(spill_page_content(page), "hello");

        if (order[i] == STORE) spill_store_free(store), store = NULL;
        if (order[i] == SESSION) spill_session_free(session), session = NULL;
        if (order[i] == WRITER) spill_save_writer_free(writer), writer = NULL;
        if (order[i] == PAGE) spill_page_free(page), page = NULL;
        // SQLite removes its log when the last connection closes.
        CHECK((access("spill.db-wal", F_OK) == 0) == (store || session || writer));
    }
}

TEST(handles_may_be_freed_in_any_order_and_the_last_closes_the_file) {
    int orders = 0;
    for (int digits = 0; digits < 256; digits++) {
        int order[] = {digits & 3, digits >> 2 & 3, digits >> 4 & 3, digits >> 6};
        if ((1 << order[0] | 1 << order[1] | 1 << order[2] | 1 << order[3]) != 15) continue;
        free_in_order(order);
        orders++;
    }
    CHECK(orders == 24);
}

TEST(a_writer_outlives_all_that_made_it) {
    OWNED(bound_writer) writer;
    {
        OWNED(policy) policy = capped(300);
        OWNED(session) session = lone_session(policy);
        OWNED(call) call = spill_call_new();
        char *tool = strdup("bash");
        OK(spill_call_set_tool, call, S(tool));
        free(tool);
        OK(spill_bound_writer_new, session, call, &writer);
    }
    spill_bytes content = seq(500);
    OK(spill_bound_writer_write, writer, B(content));
    OWNED(bounded) bounded;
    OK(spill_bound_writer_finish, writer, &bounded);
    CHECK(spill_bounded_outcome(bounded) == SPILL_OUTCOME_SPILLED && spill_bounded_text(bounded).len == 300);
}

// A store in use, with a write of each kind under way that has reached the file.
typedef struct {
    spill_store *store;
    spill_session *session;
    spill_save_writer *saving;
    spill_bound_writer *bounding;
    spill_bytes written;
    locator saved;
} host;

static host start_host(void) {
    host it = {.store = open_store("spill.db", NULL), .written = noise(1 << 20)};
    it.session = session_of(it.store, "a", NULL);
    it.saved = save(it.session, seq(9));
    OK(spill_save_writer_new, it.session, NULL, &it.saving);
    OK(spill_bound_writer_new, it.session, NULL, &it.bounding);
    OK(spill_save_writer_write, it.saving, B(it.written));
    OK(spill_bound_writer_write, it.bounding, B(it.written));
    return it;
}

static void end_host(host it) {
    spill_store_close(it.store);
    spill_store_free(it.store);
    spill_session_free(it.session);
    spill_save_writer_free(it.saving);
    spill_bound_writer_free(it.bounding);
}

static void expect_shut(host it, spill_status status, const char *words) {
    bool owned;
    spill_page *page;
    FAILS(status, words, spill_store_stats, it.store, NULL, NULL, NULL, NULL);
    FAILS(status, words, spill_owns, it.session, S(it.saved.text), &owned);
    FAILS(status, words, spill_read, it.session, S(it.saved.text), 0, 0, &page);
    FAILS(status, words, spill_remove_all, it.session, NULL);
    FAILS(status, words, spill_save_writer_write, it.saving, S("late"));
    expect_unsaved(it.session, status, words);

    OWNED(reply) reply = ask(it.session, it.saved, "\"offset\": 0");
    CHECK(spill_reply_is_error(reply));
    OWNED(bounded) bounded;
    OK(spill_bound_writer_write, it.bounding, S("late"));
    OK(spill_bound_writer_finish, it.bounding, &bounded);
    CHECK(spill_error_status(spill_bounded_cause(bounded)) == status &&
          spill_bounded_text(bounded).len <= 24576);
    HAS(spill_bounded_text(bounded), "late");
}

static void expect_on_disk(locator at, spill_bytes content) {
    OWNED(store) store = open_store("spill.db", NULL);
    OWNED(session) session = session_of(store, "a", NULL);
    expect_content(session, at, content);
}

TEST(use_after_close_is_a_status) {
    host it = start_host();
    spill_store_close(it.store);
    expect_shut(it, SPILL_CLOSED, "closed");
    end_host(it);
    expect_on_disk(it.saved, seq(9));
}

// The child ends with _exit, since it must leak the parent's connections.
static void expect_parent_unharmed_by(void (*in_child)(host)) {
    host it = start_host();
    pid_t child = fork();
    if (child == 0) {
        in_child(it);
        _exit(0);
    }
    expect_success_of(child);
    CHECK(access("spill.db-wal", F_OK) == 0);
    OWNED(artifact) artifact;
    OK(spill_save_writer_finish, it.saving, &artifact);
    end_host(it);
    expect_on_disk(it.saved, seq(9));
    expect_on_disk(locator_of(spill_artifact_locator(artifact)), it.written);
}

static void use_inherited_handles(host it) {
    expect_shut(it, SPILL_FORKED, "forked");
    end_host(it);
}

static void open_stores_anew(host it) {
    spill_store *again;
    FAILS(SPILL_FORKED, "forked", spill_store_open, S("spill.db"), NULL, &again);
    end_host(it);
    FAILS(SPILL_FORKED, "forked", spill_store_open, S("./spill.db"), NULL, &again);
    OWNED(store) other = open_store("other.db", NULL);
    OWNED(session) session = session_of(other, "a", NULL);
    expect_content(session, save(session, it.written), it.written);
}

TEST(a_forked_child_may_free_what_it_inherited) { expect_parent_unharmed_by(end_host); }

TEST(use_after_fork_is_a_status) { expect_parent_unharmed_by(use_inherited_handles); }

TEST(a_forked_child_may_open_any_file_but_the_parents) { expect_parent_unharmed_by(open_stores_anew); }

TEST(children_forked_after_a_close_share_the_file) {
    host it = start_host();
    end_host(it);
    pid_t children[4];
    for (unsigned i = 0; i < 4; i++) {
        if ((children[i] = fork()) != 0) continue;
        {
            OWNED(store) store = open_store("spill.db", NULL);
            OWNED(session) session = session_of(store, "a", NULL);
            for (unsigned n = 0; n < 5; n++) save(session, seq(1000 + 5 * i + n));
        }
        _exit(0);
    }
    for (int i = 0; i < 4; i++) expect_success_of(children[i]);
    OWNED(store) store = open_store("spill.db", NULL);
    CHECK(artifacts_in(store) == 21);
}
