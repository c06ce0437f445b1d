package spill_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	spill "libspill"
)

type vector struct {
	Text, Hint    string
	MaxBytes      int `json:"max_bytes"`
	Offset, Limit *int64
	Expect        *string
	Bytes         int
	SHA256        string
}

func (v vector) policy() spill.Policy { return spill.Policy{MaxBytes: v.MaxBytes, Hint: v.Hint} }

func TestVectorsMatch(t *testing.T) {
	var file struct {
		Locator                 string
		Texts                   map[string]string
		Preview, Truncate, Read []vector
	}
	check(json.Unmarshal(must(os.ReadFile("../../tests/vectors.json")), &file))
	run := func(name string, vectors []vector, count int, produce func(v vector, text string) string) {
		t.Run(name, func(t *testing.T) {
			equal(t, len(vectors), count)
			for _, v := range vectors {
				if count, ok := strings.CutPrefix(v.Text, "seq:"); ok && file.Texts[v.Text] == "" {
					file.Texts[v.Text] = seq(must(strconv.Atoi(count)))
				}
				got := produce(v, file.Texts[v.Text])
				if v.Expect != nil {
					equal(t, got, *v.Expect)
				} else if len(got) != v.Bytes || fmt.Sprintf("%x", sha256.Sum256([]byte(got))) != v.SHA256 {
					t.Errorf("%+v gave %d other bytes", v, len(got))
				}
			}
		})
	}

	run("Preview", file.Preview, 175, func(v vector, text string) string {
		return must(spill.Preview(text, file.Locator, v.policy()))
	})
	run("Truncate", file.Truncate, 85, func(v vector, text string) string {
		return must(spill.Truncate([]byte(text), v.policy()))
	})
	run("Bound without a store", file.Truncate, 85, func(v vector, text string) string {
		return must(spill.WithoutStore(v.policy())).BoundString(t.Context(), text, bash).Text
	})
	_, session := inMemory(t, spill.Policy{})
	run("CallTool", file.Read, 165, func(v vector, text string) string {
		arguments := map[string]any{"locator": save(t, session, text), "offset": v.Offset, "limit": v.Limit}
		return session.CallTool(t.Context(), string(must(json.Marshal(arguments)))).Text
	})
}

func TestTheLocatorIsFrozen(t *testing.T) {
	const locator = "spill_edd880abaefd3b4725a53360"
	_, session := inMemory(t, spill.Policy{})
	equal(t, save(t, session, "hello"), locator)
	equal(t, must(spill.Locator("a", "hello")), locator)
	equal(t, must(spill.Locator("a", []byte("hello"))), locator)
	is(t, errorOf(spill.Locator("", "hello")), spill.ErrInvalidArgument)
}
