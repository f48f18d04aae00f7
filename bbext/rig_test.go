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

// rig is a World with one pull request, and the owner's client.
type rig struct {
	*bbtest.World
	t      *testing.T
	clock  *forgetest.Clock
	env    forge.Env
	client *forge.Client
	pr     int
}

func newRig(t *testing.T, quirks bbtest.Quirks) *rig {
	r := &rig{t: t, clock: forgetest.NewClock(epoch)}
	r.World, r.env = bbtest.New(t, r.clock), forgetest.NewEnv(r.clock)
	r.SetQuirks(quirks)
	r.client, r.pr = r.Client(owner, r.env), r.OpenPull(writer, "Add retries", "retry")
	return r
}

// eitherWay runs a test with no quirk, and then with each named one alone.
func eitherWay(t *testing.T, quirks string, test func(*testing.T, *rig)) {
	t.Run("usual", func(t *testing.T) { test(t, newRig(t, bbtest.Quirks{})) })
	for name := range strings.FieldsSeq(quirks) {
		var q bbtest.Quirks
		reflect.ValueOf(&q).Elem().FieldByName(name).SetBool(true)
		t.Run(name, func(t *testing.T) { test(t, newRig(t, q)) })
	}
}

// contrary has every switch thrown.
func contrary() bbtest.Quirks {
	q := bbtest.Quirks{ConflictsRefusal: http.StatusForbidden}
	for _, field := range reflect.ValueOf(&q).Elem().Fields() {
		if field.Kind() == reflect.Bool {
			field.SetBool(true)
		}
	}
	return q
}

func (r *rig) read(numbers ...int) []forge.PullResult {
	var queries []forge.PullQuery
	for _, n := range numbers {
		queries = append(queries, forge.PullQuery{Repo: r.Repo(), Number: n})
	}
	return r.client.Pulls.Snapshots(r.t.Context(), queries)
}

func (r *rig) snapshot() forge.Pull {
	r.t.Helper()
	result := r.read(r.pr)[0]
	must(r.t, result.Err)
	return result.Pull
}

func (r *rig) openPulls(total int) []int {
	numbers := []int{r.pr}
	for len(numbers) < total {
		numbers = append(numbers, r.OpenPull(writer, "More", fmt.Sprint("branch", len(numbers))))
	}
	return numbers
}

func (r *rig) resolve() error {
	_, err := r.client.Account.Resolve(r.t.Context(), r.Repo())
	return err
}

func (r *rig) post(body string, to *forge.Ref) (forge.Comment, error) {
	return r.client.Threads.Post(r.t.Context(), r.Repo(), forge.Draft{Number: r.pr, Body: body, ReplyTo: to})
}

// cost counts the requests that f makes.
func (r *rig) cost(f func()) int {
	before := r.Requests()
	f()
	return r.Requests() - before
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func fails(t *testing.T, err error, class forge.Class, words ...string) {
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

func each[T, U any](rows []T, pick func(T) U) (picked []U) {
	for _, row := range rows {
		picked = append(picked, pick(row))
	}
	return picked
}
