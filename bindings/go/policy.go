package spill

// #include <spill.h>
import "C"

import (
	"runtime"
	"unsafe"
)

// Policy is the cap, and what to do about it.
// A field left zero in a session's policy takes the store's value, and else the default.
type Policy struct {
	// MaxBytes is the cap: the most bytes that the model sees of one result. 24,576 by default.
	MaxBytes int
	// Shape applies unless a call names another. [ShapeHeadTail] by default.
	Shape Shape
	// HeadShare is the head's share of a head and tail, from 0 to 1. 2/3 by default.
	HeadShare Fraction
	// ExcludeTools are tools whose results stay inline at any size. The reader's always do.
	// An empty list that is not nil clears the store's.
	ExcludeTools []string
	// SpillFailedCalls spills the result of a failed call too. By default it stays inline at any size.
	SpillFailedCalls Switch
	// InlineUnsaved leaves a result inline when there is no store or the save fails. By default it is truncated.
	InlineUnsaved Switch
	// NoticeWins returns a notice that exceeds the cap, alone. By default the cap wins and the notice is dropped.
	NoticeWins Switch
	// InlineInvalidUTF8 leaves a result that is not UTF-8 inline at any size. By default it spills like any other.
	InlineInvalidUTF8 Switch
	// Hint is the notice's last sentence: up to 16,384 bytes of UTF-8 without NUL.
	// By default it is the store's, and else one that names the reader.
	Hint string
	// ReaderName names the tool that reads artifacts: up to 64 of A-Z a-z 0-9 _ - . ("read_spill" by default).
	ReaderName string
}

// Shape is how a preview spends the cap.
type Shape string

const (
	// ShapeHeadTail is the start and the end of the result. These bytes never change between releases.
	ShapeHeadTail Shape = "head-tail"
	// ShapeAuto is the failure in a log, the outline of JSON, or whole lines from both ends.
	// A later release may choose differently.
	ShapeAuto Shape = "auto"
)

// Fraction is Numerator / Denominator.
type Fraction struct {
	Numerator, Denominator uint32
}

// Switch is a yes or no that can also be left unset, so that a session can turn off what its store turns on.
type Switch int8

// The values of a [Switch] that is set.
const (
	On  Switch = 1
	Off Switch = -1
)

const noShape = -1

func (s Shape) code() C.int32_t {
	switch s {
	case ShapeHeadTail:
		return C.SPILL_SHAPE_HEAD_TAIL
	case ShapeAuto:
		return C.SPILL_SHAPE_AUTO
	}
	return noShape
}

// setting is one call of a setter, made only if its field is set.
type setting struct {
	isSet bool
	set   func(e errorOut)
}

func apply(settings []setting) error {
	for _, setting := range settings {
		if setting.isSet {
			if err := try(setting.set); err != nil {
				return err
			}
		}
	}
	return nil
}

// lend makes the policy in C for the length of one call.
func (p Policy) lend(call func(policy *C.spill_policy, e errorOut)) error {
	if p.MaxBytes < 0 {
		return invalid("MaxBytes is negative: %d", p.MaxBytes)
	}
	if p.Shape != "" && p.Shape.code() == noShape {
		return invalid("the shape %q is neither %q nor %q", p.Shape, ShapeHeadTail, ShapeAuto)
	}
	c := C.spill_policy_new()
	defer C.spill_policy_free(c)
	err := apply([]setting{
		{p.MaxBytes != 0, func(e errorOut) { C.spill_policy_set_max_bytes(c, C.size_t(p.MaxBytes), e) }},
		{p.Shape != "", func(e errorOut) { C.spill_policy_set_shape(c, p.Shape.code(), e) }},
		{p.HeadShare != Fraction{}, func(e errorOut) {
			C.spill_policy_set_head_share(c, C.uint32_t(p.HeadShare.Numerator), C.uint32_t(p.HeadShare.Denominator), e)
		}},
		{p.ExcludeTools != nil, func(e errorOut) { setExcludeTools(c, p.ExcludeTools, e) }},
		{p.SpillFailedCalls != 0, func(e errorOut) { C.spill_policy_set_spill_failed_calls(c, p.SpillFailedCalls > 0, e) }},
		{p.InlineUnsaved != 0, func(e errorOut) { C.spill_policy_set_inline_unsaved(c, p.InlineUnsaved > 0, e) }},
		{p.NoticeWins != 0, func(e errorOut) { C.spill_policy_set_notice_wins(c, p.NoticeWins > 0, e) }},
		{p.InlineInvalidUTF8 != 0, func(e errorOut) { C.spill_policy_set_inline_invalid_utf8(c, p.InlineInvalidUTF8 > 0, e) }},
		{p.Hint != "", func(e errorOut) { C.spill_policy_set_hint(c, data(p.Hint), size(p.Hint), e) }},
		{p.ReaderName != "", func(e errorOut) { C.spill_policy_set_reader_name(c, data(p.ReaderName), size(p.ReaderName), e) }},
	})
	if err != nil {
		return err
	}
	return try(func(e errorOut) { call(c, e) })
}

func setExcludeTools(policy *C.spill_policy, tools []string, e errorOut) {
	// C may be given Go memory that holds Go pointers only while those are pinned.
	var pinner runtime.Pinner
	defer pinner.Unpin()
	names := make([]C.spill_bytes, len(tools))
	for i, tool := range tools {
		if tool != "" {
			pinner.Pin(data(tool))
			names[i] = lend(tool)
		}
	}
	C.spill_policy_set_exclude_tools(policy, unsafe.SliceData(names), C.size_t(len(names)), e)
}
