// Who may read what, and for how long.

#include <unistd.h>

#include "support.h"

static void expect_missing(const spill_session *session, const char *at) {
    const char *words = "this session holds no artifact with that locator";
    spill_page *page;
    spill_buffer *buffer;
    spill_artifact *artifact;
    char byte;
    size_t len;
    bool owned = true;
    FAILS(SPILL_NOT_FOUND, words, spill_read, session, S(at), 0, 0, &page);
    FAILS(SPILL_NOT_FOUND, words, spill_read_at, session, S(at), 0, &byte, 1, &len);
    FAILS(SPILL_NOT_FOUND, words, spill_fetch, session, S(at), &buffer);
    FAILS(SPILL_NOT_FOUND, words, spill_notice, session, S(at), &buffer);
    FAILS(SPILL_NOT_FOUND, words, spill_describe, session, S(at), &artifact);
    FAILS(SPILL_NOT_FOUND, words, spill_grant, session, S(at), S("accomplice"));
    FAILS(SPILL_NOT_FOUND, words, spill_remove, session, S(at));
    OK(spill_owns, session, S(at), &owned);
    CHECK(!owned);
}

TEST(a_foreign_locator_reads_like_a_missing_one) {
    OWNED(store) store = open_store("spill.db", NULL);
    OWNED(session) owner = session_of(store, "a", NULL);
    OWNED(session) stranger = session_of(store, "b", NULL);
    locator foreign = save(owner, bytes_of("secret")), missing = {"spill_0123456789abcdef01234567"};
    expect_missing(stranger, foreign.text);
    expect_missing(stranger, missing.text);
    expect_missing(stranger, "not a locator \xff");
    OWNED(reply) to_foreign = ask(stranger, foreign, "\"offset\": 0");
    OWNED(reply) to_missing = ask(stranger, missing, "\"offset\": 0");
    CHECK(spill_reply_is_error(to_foreign));
    SAME(spill_reply_text(to_foreign), spill_reply_text(to_missing));
    expect_content(owner, foreign, bytes_of("secret"));
}

TEST(ids_that_differ_only_after_a_nul_are_different_sessions) {
    OWNED(store) store = open_store("memory:", NULL);
    OWNED(session) one;
    OWNED(session) other;
    OK(spill_session_new, store, "a\0\xfe", 3, NULL, &one);
    OK(spill_session_new, store, "a\0\xff", 3, NULL, &other);
    expect_missing(other, save(one, bytes_of("secret")).text);
}

TEST(a_grant_opens_one_artifact_until_it_is_revoked) {
    OWNED(store) store = open_store("memory:", NULL);
    OWNED(session) parent = session_of(store, "parent", NULL);
    OWNED(session) child = session_of(store, "child", NULL);
    locator shared = save(parent, bytes_of("shared")), kept = save(parent, bytes_of("kept"));
    OK(spill_grant, parent, S(shared.text), S("child"));
    expect_content(child, shared, bytes_of("shared"));
    expect_missing(child, kept.text);
    OK(spill_revoke, parent, S(shared.text), S("child"));
    expect_missing(child, shared.text);
    FAILS(SPILL_NOT_FOUND, "no such grant", spill_revoke, parent, S(shared.text), S("child"));
}

TEST(granting_all_covers_what_is_held_now) {
    OWNED(store) store = open_store("memory:", NULL);
    OWNED(session) parent = session_of(store, "parent", NULL);
    OWNED(session) child = session_of(store, "child", NULL);
    locator first = save(parent, seq(1)), second = save(parent, seq(2));
    uint64_t granted, revoked;
    OK(spill_grant_all, parent, S("child"), &granted);
    locator later = save(parent, seq(3));
    CHECK(granted == 2 && owns(child, first) && owns(child, second) && !owns(child, later));
    OK(spill_revoke_all, parent, S("child"), &revoked);
    CHECK(revoked == 2 && !owns(child, first) && !owns(child, second));
}

TEST(content_is_erased_once_no_session_holds_it) {
    OWNED(store) store = open_store("memory:", NULL);
    OWNED(session) parent = session_of(store, "parent", NULL);
    OWNED(session) child = session_of(store, "child", NULL);
    locator at = save(parent, bytes_of("shared"));
    OK(spill_grant_all, parent, S("child"), NULL);
    OK(spill_remove, parent, S(at.text));
    expect_missing(parent, at.text);
    expect_content(child, at, bytes_of("shared"));
    uint64_t removed;
    OK(spill_remove_all, child, &removed);
    CHECK(removed == 1 && artifacts_in(store) == 0);
}

TEST(a_collection_takes_only_idle_sessions_and_a_dry_run_only_counts) {
    OWNED(store) store = open_store("spill.db", NULL);
    OWNED(session) session = session_of(store, "a", NULL);
    locator at = save(session, bytes_of("hello"));
    save(session, bytes_of("again"));
    uint64_t sessions, artifacts, total_bytes, store_bytes, unfinished;
    OK(spill_store_stats, store, &sessions, &artifacts, &total_bytes, &store_bytes);
    CHECK(sessions == 1 && artifacts == 2 && total_bytes == 10 && store_bytes >= 4096);

    OK(spill_store_collect, store, UINT64_MAX, false, &sessions, &artifacts, &total_bytes, &unfinished);
    CHECK(sessions == 0 && artifacts == 0 && total_bytes == 0 && owns(session, at));
    usleep(20000);
    OK(spill_store_collect, store, 1, true, &sessions, &artifacts, &total_bytes, &unfinished);
    CHECK(sessions == 1 && artifacts == 2 && total_bytes == 10 && unfinished == 0);
    CHECK(artifacts_in(store) == 2);
    usleep(20000);
    OK(spill_store_collect, store, 1, false, NULL, NULL, NULL, NULL);
    expect_missing(session, at.text);
}
