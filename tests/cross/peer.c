// The C peer; see run.sh.

#include <spill.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define S(string) (string), strlen(string)

static spill_error *error;

static void check(spill_status status) {
    if (status == SPILL_OK) return;
    fprintf(stderr, "%s\n", spill_error_message(error));
    exit(1);
}

static void print(spill_bytes bytes) { fwrite(bytes.data, 1, bytes.len, stdout); }

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    const char *verb = argv[3], *argument = argv[4];
    spill_store *store;
    spill_session *session;
    check(spill_store_open(S(argv[1]), NULL, &store, &error));
    check(spill_session_new(store, S(argv[2]), NULL, &session, &error));
    if (strcmp(verb, "bound") == 0) {
        static char content[4 << 20];
        size_t len = fread(content, 1, sizeof content, stdin);
        spill_call *call = spill_call_new();
        spill_bounded *bounded;
        check(spill_call_set_shape(call, strcmp(argument, "auto") ? SPILL_SHAPE_HEAD_TAIL : SPILL_SHAPE_AUTO,
                                   &error));
        check(spill_bound(session, content, len, call, &bounded, &error));
        print(spill_bounded_locator(bounded));
        putchar('\n');
        print(spill_bounded_text(bounded));
        spill_bounded_free(bounded);
        spill_call_free(call);
    } else if (strcmp(verb, "fetch") == 0) {
        spill_buffer *content;
        check(spill_fetch(session, S(argument), &content, &error));
        print(spill_buffer_bytes(content));
        spill_buffer_free(content);
    } else {
        spill_reply *reply;
        check(spill_call_tool(session, S(argument), &reply, &error));
        print(spill_reply_text(reply));
        spill_reply_free(reply);
    }
    spill_session_free(session);
    spill_store_free(store);
}
