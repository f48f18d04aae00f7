package bbext_test

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

const (
	owner    = forgetest.Owner
	writer   = forgetest.Writer
	reviewer = forgetest.Reviewer
)

var epoch = time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)

// fixture is a World with one pull request, and the owner's client.
type fixture struct {
	*bbtest.World
	t      *testing.T
	clock  *forgetest.Clock
	env    forge.Env
	client *forge.Client
	pr     int
}

func newFixture(t *testing.T, quirks bbtest.Quirks) *fixture {
	f := &fixture{t: t, clock: forgetest.NewClock(epoch)}
	f.World, f.env = bbtest.New(t, f.clock), forgetest.NewEnv(f.clock)
	f.SetQuirks(quirks)
	f.client, f.pr = f.Client(owner, f.env), f.OpenPull(writer, "Add retries", "retry")
	return f
}

// withAndWithoutQuirks runs a test with no quirk, and then with each named one alone.
func withAndWithoutQuirks(t *testing.T, quirks string, test func(*testing.T, *fixture)) {
	t.Run("usual", func(t *testing.T) { test(t, newFixture(t, bbtest.Quirks{})) })
	for name := range strings.FieldsSeq(quirks) {
		var q bbtest.Quirks
		reflect.ValueOf(&q).Elem().FieldByName(name).SetBool(true)
		t.Run(name, func(t *testing.T) { test(t, newFixture(t, q)) })
	}
}

// allQuirks turns on every quirk of the stand-in.
func allQuirks() bbtest.Quirks {
	q := bbtest.Quirks{ConflictsRefusal: http.StatusForbidden}
	for _, field := range reflect.ValueOf(&q).Elem().Fields() {
		if field.Kind() == reflect.Bool {
			field.SetBool(true)
		}
	}
	return q
}

func (f *fixture) read(numbers ...int) []forge.PullResult {
	var queries []forge.PullQuery
	for _, n := range numbers {
		queries = append(queries, forge.PullQuery{Repo: f.Repo(), Number: n})
	}
	return f.client.Pulls.Snapshots(f.t.Context(), queries)
}

func (f *fixture) snapshot() forge.Pull {
	f.t.Helper()
	result := f.read(f.pr)[0]
	must(f.t, result.Err)
	return result.Pull
}

func (f *fixture) openPulls(total int) []int {
	numbers := []int{f.pr}
	for len(numbers) < total {
		numbers = append(numbers, f.OpenPull(writer, "More", fmt.Sprint("branch", len(numbers))))
	}
	return numbers
}

func (f *fixture) resolve() error {
	_, err := f.client.Account.Resolve(f.t.Context(), f.Repo())
	return err
}

func (f *fixture) post(body string, to *forge.Ref) (forge.Comment, error) {
	return f.client.Threads.Post(f.t.Context(), f.Repo(), forge.Draft{Number: f.pr, Body: body, ReplyTo: to})
}

// countRequests counts the requests that do makes.
func (f *fixture) countRequests(do func()) int {
	before := f.Requests()
	do()
	return f.Requests() - before
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func assertError(t *testing.T, err error, class forge.Class, words ...string) {
	t.Helper()
	if !forge.Is(err, class) {
		t.Fatalf("got %#v, want an error of class %d", err, class)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}
