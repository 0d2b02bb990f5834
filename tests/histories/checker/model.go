package main

import (
	"fmt"
	"maps"
	"math"

	"github.com/anishathalye/porcupine"
)

// A state maps keys to values. It knows nothing of catalogs: each call says what it needs and what it does.
type state map[string]string

const (
	anyValue = "*"     // but not the empty one, which a missing key has
	overKey  = "#over" // set once every answered call has returned
)

// A call is one atomic step: if all that it expects is so, it copies some keys and then sets some.
type call struct {
	Text    string
	Client  int
	Start   int64
	End     int64
	Outcome string // done, refused or unknown
	Expects state
	Copies  state // from the key that is the value
	Sets    state
}

func (c *call) isPossible(now state) bool {
	for key, expected := range c.Expects {
		if found := now[key]; found != expected && (expected != anyValue || found == "") {
			return false
		}
	}
	return true
}

func (c *call) apply(now state) state {
	if len(c.Copies)+len(c.Sets) == 0 {
		return now
	}
	next := maps.Clone(now)
	for key, source := range c.Copies {
		next[key] = now[source]
	}
	maps.Copy(next, c.Sets)
	maps.DeleteFunc(next, func(_, value string) bool { return value == "" })
	return next
}

// A call with an unknown outcome takes effect at any time after its start, or never. Never is placed after the end of
// the history, so that the search does not try every moment at which such a call might have done nothing.
func step(before, input, _ any) (bool, any) {
	now, c := before.(state), input.(*call)
	switch {
	case c.Outcome == "refused":
		return !c.isPossible(now), now
	case c.Outcome == "unknown" && now[overKey] != "":
		return true, now
	case c.isPossible(now):
		return true, c.apply(now)
	}
	return false, now
}

var model = porcupine.Model{
	Init:              func() any { return state{} },
	Step:              step,
	Equal:             func(a, b any) bool { return maps.Equal(a.(state), b.(state)) },
	DescribeOperation: func(input, _ any) string { return input.(*call).String() },
}

func (c *call) String() string {
	return fmt.Sprintf("%s: %s, expects %v, copies %v, sets %v", c.Text, c.Outcome, c.Expects, c.Copies, c.Sets)
}

func operations(calls []*call) []porcupine.Operation {
	var all []porcupine.Operation
	var last int64
	for _, c := range calls {
		end := c.End
		if c.Outcome == "unknown" {
			end = math.MaxInt64
		}
		all = append(all, porcupine.Operation{ClientId: c.Client, Input: c, Call: c.Start, Return: end})
		last = max(last, c.End)
	}
	over := &call{Text: "the end", Outcome: "done", Sets: state{overKey: "yes"}}
	return append(all, porcupine.Operation{Input: over, Call: last + 1, Return: last + 2})
}
