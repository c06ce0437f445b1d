// A host that loads the library as a plugin. This program is not linked to it.

#include <dlfcn.h>
#include <pthread.h>
#include <spill.h>
#include <stdio.h>
#include <string.h>

#include "check.h"

static void *library;

#define CALL(function, ...) (__extension__(__typeof__(&function)) dlsym(library, #function))(__VA_ARGS__)

static void load(void) {
    library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) FAIL("%s", dlerror());
}

// Large enough that the library shares the work among threads.
static void bound_and_search(void) {
    static char content[4 << 20];
    memset(content, 'x', sizeof content);
    memcpy(content + sizeof content / 2, "\nneedle\n", 8);
    spill_store *store;
    spill_session *session;
    spill_bounded *bounded;
    spill_reply *reply;
    CHECK(CALL(spill_store_open, "spill.db", 8, NULL, &store, NULL) == SPILL_OK);
    CHECK(CALL(spill_session_new, store, "a", 1, NULL, &session, NULL) == SPILL_OK);
    CHECK(CALL(spill_bound, session, content, sizeof content, NULL, &bounded, NULL) == SPILL_OK);
    spill_bytes at = CALL(spill_bounded_locator, bounded);
    char json[128];
    snprintf(json, sizeof json, "{\"locator\": \"%.*s\", \"pattern\": \"ne+dle\"}", (int)at.len, at.data);
    CHECK(CALL(spill_call_tool, session, json, strlen(json), &reply, NULL) == SPILL_OK);
    spill_bytes text = CALL(spill_reply_text, reply);
    CHECK(memmem(text.data, text.len, "2:needle", 8));
    CALL(spill_reply_free, reply);
    CALL(spill_bounded_free, bounded);
    CALL(spill_session_free, session);
    CALL(spill_store_free, store);
}

static void *load_use_and_unload(void *unused) {
    load();
    bound_and_search();
    CHECK(dlclose(library) == 0);
    return unused;
}

TEST(the_library_can_be_unloaded_and_loaded_again) {
    for (int round = 0; round < 3; round++) load_use_and_unload(NULL);
}

// What the library left on a thread must not call into code that is gone when the thread ends.
TEST(a_thread_may_end_after_the_library_is_unloaded) {
    for (int round = 0; round < 3; round++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, load_use_and_unload, NULL) == 0 &&
              pthread_join(thread, NULL) == 0);
    }
}
