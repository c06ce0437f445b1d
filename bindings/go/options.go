package spill

// #include <spill.h>
import "C"

import (
	"maps"
	"slices"
	"time"
)

// Options say how a store is opened. A field left zero takes its default.
type Options struct {
	// Policy is that of every session, except where the session's own sets something else.
	Policy Policy
	// MaxArtifactBytes is the most content in one artifact, up to 256 GiB. 1 GiB by default; 256 MiB in memory.
	MaxArtifactBytes int64
	// MaxStoreBytes is the most space that the store takes, after any compression.
	// 10 GiB by default, 256 MiB in memory, and no limit in S3 or a [Backend].
	MaxStoreBytes int64
	// CollectWhenFull lets a full store collect what has been idle this long, at least a second,
	// before it refuses a save. By default nothing is ever removed unasked.
	CollectWhenFull time.Duration
	// Relaxed returns from a save before it has reached the disk, so that a power cut can lose the latest saves.
	Relaxed bool
	// Timeout is how long to wait for a lock or a server, from 1 ms to a day.
	// By default 5 seconds for SQLite, and 30 for each request to S3.
	Timeout time.Duration
	// S3 holds settings for an "s3://" store, in place of the AWS_* variables: "endpoint", "region", "access_key_id",
	// "secret_access_key", or another of the object_store crate's keys. Other kinds of store ignore them.
	S3 map[string]string
}

// lend makes the options in C for the length of one call.
func (o Options) lend(call func(options *C.spill_options, e errorOut)) error {
	switch {
	case o.MaxArtifactBytes < 0:
		return invalid("MaxArtifactBytes is negative: %d", o.MaxArtifactBytes)
	case o.MaxStoreBytes < 0:
		return invalid("MaxStoreBytes is negative: %d", o.MaxStoreBytes)
	case o.CollectWhenFull < 0:
		return invalid("CollectWhenFull is negative: %v", o.CollectWhenFull)
	case o.Timeout < 0:
		return invalid("Timeout is negative: %v", o.Timeout)
	}
	c := C.spill_options_new()
	defer C.spill_options_free(c)
	if err := o.Policy.lend(func(policy *C.spill_policy, e errorOut) { C.spill_options_set_policy(c, policy, e) }); err != nil {
		return err
	}
	settings := []setting{
		{o.MaxArtifactBytes != 0, func(e errorOut) { C.spill_options_set_max_artifact_bytes(c, C.uint64_t(o.MaxArtifactBytes), e) }},
		{o.MaxStoreBytes != 0, func(e errorOut) { C.spill_options_set_max_store_bytes(c, C.uint64_t(o.MaxStoreBytes), e) }},
		{o.CollectWhenFull != 0, func(e errorOut) { C.spill_options_set_collect_when_full(c, milliseconds(o.CollectWhenFull), e) }},
		{o.Relaxed, func(e errorOut) { C.spill_options_set_relaxed(c, true, e) }},
		{o.Timeout != 0, func(e errorOut) { C.spill_options_set_timeout(c, milliseconds(o.Timeout), e) }},
	}
	// Sorted, since two keys may name one setting and the later wins.
	for _, key := range slices.Sorted(maps.Keys(o.S3)) {
		value := o.S3[key]
		settings = append(settings, setting{true, func(e errorOut) {
			C.spill_options_set_s3(c, data(key), size(key), data(value), size(value), e)
		}})
	}
	if err := apply(settings); err != nil {
		return err
	}
	return try(func(e errorOut) { call(c, e) })
}

func milliseconds(d time.Duration) C.uint64_t {
	return C.uint64_t(d.Milliseconds())
}
