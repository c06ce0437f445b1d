// Results that arrive in pieces.

#include <unistd.h>

#include "support.h"

// More than a writer holds in memory, so that part of it is in the store before the end.
enum { LARGE = 2 << 20 };

TEST(a_stream_equals_one_call_however_it_is_cut) {
    static char text[3001];
    for (int i = 0; i < 300; i++) strcat(text, "é€😀\n");
    OWNED(policy) policy = capped(700);
    OWNED(session) session = lone_session(policy);
    OWNED(bounded) whole = bound(session, bytes_of(text), NULL);
    for (size_t piece = 1; piece <= 6; piece++) {
        OWNED(bound_writer) writer;
        OK(spill_bound_writer_new, session, NULL, &writer);
        for (size_t at = 0; at < 3000; at += piece) OK(spill_bound_writer_write, writer, text + at, piece);
        OWNED(bounded) streamed;
        OK(spill_bound_writer_finish, writer, &streamed);
        SAME(spill_bounded_text(streamed), spill_bounded_text(whole));
        SAME(spill_bounded_locator(streamed), spill_bounded_locator(whole));
    }
}

TEST(a_save_in_pieces_is_hidden_until_it_is_finished) {
    spill_bytes content = noise(LARGE);
    OWNED(store) store = open_store("spill.db", NULL);
    OWNED(session) session = session_of(store, "a", NULL);
    OWNED(buffer) computed;
    OK(spill_locator, S("a"), B(content), &computed);
    locator at = locator_of(spill_buffer_bytes(computed));

    OWNED(save_writer) writer;
    OK(spill_save_writer_new, session, NULL, &writer);
    for (size_t done = 0; done < LARGE; done += 4096)
        OK(spill_save_writer_write, writer, content.data + done, 4096);
    CHECK(!owns(session, at));
    OWNED(artifact) artifact;
    OK(spill_save_writer_finish, writer, &artifact);
    IS(spill_artifact_locator(artifact), at.text);
    expect_content(session, at, content);
}

TEST(freeing_an_unfinished_writer_takes_back_what_it_wrote) {
    spill_bytes content = noise(LARGE);
    OWNED(store) store = open_store("spill.db", NULL);
    OWNED(session) session = session_of(store, "a", NULL);
    spill_save_writer *saving;
    spill_bound_writer *bounding;
    OK(spill_save_writer_new, session, NULL, &saving);
    OK(spill_bound_writer_new, session, NULL, &bounding);
    OK(spill_save_writer_write, saving, B(content));
    OK(spill_bound_writer_write, bounding, B(content));
    uint64_t during, after;
    OK(spill_store_stats, store, NULL, NULL, NULL, &during);
    spill_save_writer_free(saving);
    spill_bound_writer_free(bounding);
    OK(spill_store_stats, store, NULL, NULL, NULL, &after);
    CHECK(during > LARGE && after < LARGE / 10 && artifacts_in(store) == 0);
}

TEST(a_finished_writer_refuses_more) {
    OWNED(session) session = lone_session(NULL);
    OWNED(save_writer) saving;
    OWNED(artifact) artifact;
    spill_artifact *no_artifact;
    OK(spill_save_writer_new, session, NULL, &saving);
    OK(spill_save_writer_finish, saving, &artifact);
    FAILS(SPILL_CLOSED, "finished", spill_save_writer_write, saving, S("late"));
    FAILS(SPILL_CLOSED, "finished", spill_save_writer_finish, saving, &no_artifact);

    OWNED(bound_writer) bounding;
    OWNED(bounded) bounded;
    spill_bounded *no_bounded;
    OK(spill_bound_writer_new, session, NULL, &bounding);
    OK(spill_bound_writer_finish, bounding, &bounded);
    FAILS(SPILL_CLOSED, "finished", spill_bound_writer_write, bounding, S("late"));
    FAILS(SPILL_CLOSED, "finished", spill_bound_writer_finish, bounding, &no_bounded);
}

TEST(a_bad_argument_costs_a_writer_nothing) {
    OWNED(session) session = lone_session(NULL);
    OWNED(save_writer) writer;
    OK(spill_save_writer_new, session, NULL, &writer);
    OK(spill_save_writer_write, writer, S("hel"));
    FAILS(SPILL_NULL_POINTER, "content", spill_save_writer_write, writer, NULL, 1);
    FAILS(SPILL_BAD_LENGTH, "content", spill_save_writer_write, writer, "x", SIZE_MAX);
    FAILS(SPILL_NULL_POINTER, "out", spill_save_writer_finish, writer, NULL);
    OK(spill_save_writer_write, writer, S("lo"));
    OWNED(artifact) artifact;
    OK(spill_save_writer_finish, writer, &artifact);
    expect_content(session, locator_of(spill_artifact_locator(artifact)), bytes_of("hello"));
}

TEST(a_write_that_a_collection_removed_has_expired) {
    spill_bytes content = noise(LARGE);
    OWNED(store) store = open_store("spill.db", NULL);
    OWNED(session) session = session_of(store, "a", NULL);
    OWNED(save_writer) writer;
    OK(spill_save_writer_new, session, NULL, &writer);
    OK(spill_save_writer_write, writer, B(content));
    usleep(20000);
    uint64_t unfinished;
    OK(spill_store_collect, store, 1, false, NULL, NULL, NULL, &unfinished);
    CHECK(unfinished == 1);
    spill_artifact *none;
    FAILS(SPILL_EXPIRED, "collection", spill_save_writer_finish, writer, &none);
}
