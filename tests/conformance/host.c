// A host's store in C: a list of objects in memory, under one lock.

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "spill.h"

typedef struct object {
  struct object *next;
  char *key;
  char *data;
  size_t size;
  uint64_t modified_ms;
} object;

// The test's side. It hands over the library's functions, since a Rust test program exports no symbols.
typedef struct {
  void (*set_text)(spill_response *, const char *, size_t);
  void (*add_object)(spill_response *, const char *, size_t, uint64_t, uint64_t);
  int32_t write_status;
  _Atomic int32_t open_writers;
  _Atomic int32_t frees;
} probe;

typedef struct {
  pthread_mutex_t lock;
  object *objects;
  probe *probe;
} host;

static object **find(host *self, const char *key) {
  object **at = &self->objects;
  while (*at && strcmp((*at)->key, key) != 0) at = &(*at)->next;
  return at;
}

static void destroy(object *item) {
  free(item->key);
  free(item->data);
  free(item);
}

static void drop(object **at) {
  object *item = *at;
  if (!item) return;
  *at = item->next;
  destroy(item);
}

static int32_t on_begin(void *context, const char *draft, size_t len, void **writer, spill_response *response) {
  *writer = calloc(1, sizeof(object));
  if (!*writer) return SPILL_IO;
  ((host *)context)->probe->open_writers++;
  return SPILL_OK;
}

static int32_t on_write(void *context, void *writer, const void *data, size_t len, spill_response *response) {
  probe *probe = ((host *)context)->probe;
  if (probe->write_status != SPILL_OK) {
    probe->set_text(response, "no room", 7);
    return probe->write_status;
  }
  object *item = writer;
  char *grown = realloc(item->data, item->size + len);
  if (!grown) return SPILL_IO;
  memcpy(grown + item->size, data, len);
  item->data = grown;
  item->size += len;
  return SPILL_OK;
}

static void on_abort(void *context, void *writer) {
  ((host *)context)->probe->open_writers--;
  destroy(writer);
}

static int32_t on_commit(void *context, void *writer, const char *key, size_t len, bool replace,
                         spill_response *response) {
  host *self = context;
  object *item = writer;
  if (!(item->key = strndup(key, len))) {
    on_abort(context, writer);
    return SPILL_IO;
  }
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  item->modified_ms = (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
  pthread_mutex_lock(&self->lock);
  if (replace) drop(find(self, key));
  object **at = find(self, key);
  if (*at) {
    destroy(item);
  } else {
    *at = item;
  }
  pthread_mutex_unlock(&self->lock);
  self->probe->open_writers--;
  return SPILL_OK;
}

static int32_t on_read(void *context, const char *key, size_t key_len, uint64_t offset, void *buffer, size_t len,
                       size_t *filled, spill_response *response) {
  host *self = context;
  pthread_mutex_lock(&self->lock);
  object *item = *find(self, key);
  int32_t status = item ? SPILL_OK : SPILL_NOT_FOUND;
  *filled = 0;
  if (item && offset < item->size) {
    *filled = item->size - offset < len ? item->size - offset : len;
    memcpy(buffer, item->data + offset, *filled);
  }
  pthread_mutex_unlock(&self->lock);
  return status;
}

static int32_t on_list(void *context, const char *prefix, size_t len, spill_response *response) {
  host *self = context;
  pthread_mutex_lock(&self->lock);
  for (object *item = self->objects; item; item = item->next) {
    if (strncmp(item->key, prefix, len) == 0) {
      self->probe->add_object(response, item->key, strlen(item->key), item->size, item->modified_ms);
    }
  }
  pthread_mutex_unlock(&self->lock);
  return SPILL_OK;
}

static int32_t on_remove(void *context, const char *key, size_t len, spill_response *response) {
  host *self = context;
  pthread_mutex_lock(&self->lock);
  drop(find(self, key));
  pthread_mutex_unlock(&self->lock);
  return SPILL_OK;
}

static void on_hint(void *context, const char *key, size_t len, spill_response *response) {
  ((host *)context)->probe->set_text(response, key, len);
}

static void on_free(void *context) {
  host *self = context;
  while (self->objects) drop(&self->objects);
  pthread_mutex_destroy(&self->lock);
  self->probe->frees++;
  free(self);
}

void host_new(probe *probe, spill_backend *out) {
  host *self = calloc(1, sizeof(host));
  if (!self || pthread_mutex_init(&self->lock, NULL) != 0) abort();
  self->probe = probe;
  *out = (spill_backend){
      .size = sizeof(spill_backend),
      .context = self,
      .begin = on_begin,
      .write = on_write,
      .commit = on_commit,
      .abort = on_abort,
      .read = on_read,
      .list = on_list,
      .remove = on_remove,
      .hint = on_hint,
      .free = on_free,
  };
}
