// Short ways to call the library from a test.

#ifndef SUPPORT_H
#define SUPPORT_H

#include <spill.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include "check.h"

// The pointer and the length of a C string, and of spill_bytes.
#define S(string) (string), strlen(string)
#define B(bytes) (bytes).data, (bytes).len

// Calls a function with an error output added, and expects a status and words in its message.
#define FAILS(status, words, function, ...)                                                                  \
    do {                                                                                                     \
        spill_error *error_ = UNSET;                                                                         \
        spill_status got_ = function(__VA_ARGS__, &error_);                                                  \
        expect_status(__FILE__, __LINE__, got_, error_, status, words);                                      \
    } while (0)
#define OK(...) FAILS(SPILL_OK, "", __VA_ARGS__)

// What an output holds before a call, to show that the call writes it.
#define UNSET ((void *)8)

#define SAME(got, expected) expect_same(__FILE__, __LINE__, got, expected)
#define IS(got, string) SAME(got, bytes_of(string))
#define HAS(got, string) expect_within(__FILE__, __LINE__, got, string)

// OWNED(page) page = ...; frees the object when its scope ends.
#define OWNED(type) __attribute__((cleanup(drop_##type))) spill_##type *
#define DROP(type)                                                                                           \
    static inline void drop_##type(spill_##type **object) { spill_##type##_free(*object); }
// clang-format off
DROP(artifact) DROP(artifacts) DROP(bound_writer) DROP(bounded) DROP(buffer) DROP(call) DROP(options)
DROP(page) DROP(policy) DROP(reply) DROP(save_writer) DROP(session) DROP(store) DROP(tool)

typedef struct { char text[64]; } locator;
// clang-format on

void expect_status(const char *file, int line, spill_status got, spill_error *error, spill_status status,
                   const char *words);
void expect_same(const char *file, int line, spill_bytes got, spill_bytes expected);
void expect_within(const char *file, int line, spill_bytes got, const char *string);
spill_bytes bytes_of(const char *string);
locator locator_of(spill_bytes bytes);

// Both last as long as the process. `seq` is the output of `seq count`, and noise does not compress.
spill_bytes seq(unsigned count);
spill_bytes noise(size_t len);

spill_store *open_store(const char *location, const spill_options *options);
spill_policy *capped(size_t cap);
spill_session *session_of(const spill_store *store, const char *id, const spill_policy *policy);
// The only handle on a new store in memory.
spill_session *lone_session(const spill_policy *policy);
locator save(const spill_session *session, spill_bytes content);
spill_bounded *bound(const spill_session *session, spill_bytes content, const spill_call *call);
// `arguments` follow the locator in the call's JSON object.
spill_reply *ask(const spill_session *session, locator at, const char *arguments);
bool owns(const spill_session *session, locator at);
uint64_t artifacts_in(const spill_store *store);
void expect_content(const spill_session *session, locator at, spill_bytes content);
// Saving fails for this cause, and bounding still gives the start and the end within the default cap.
void expect_unsaved(const spill_session *session, spill_status status, const char *words);
void expect_success_of(pid_t child);

#endif
