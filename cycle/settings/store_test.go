package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
)

var repo = NewRepository(forge.Repo{Host: "forge.example:3000", Owner: "O", Name: "r"})

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func storeWith(t *testing.T, text string) Store {
	t.Helper()
	store := Store(t.TempDir())
	write(t, store.Path(repo.Scope()), text)
	return store
}

func TestTheNarrowestWins(t *testing.T) {
	store, agent := storeWith(t, "interval: 2m\nsince: 2d\noverdue:\n"), Agent{Repository: repo, ID: "a"}
	write(t, store.Path(Scope{}), "interval: 1m\nsince: 1d\noverdue: 5h\n")
	write(t, store.Path(agent.Scope()), "interval: 3m\n")
	p, err := store.Load(agent.Scope())
	must(t, err)
	if p.Interval != 3*time.Minute || p.Since != 48*time.Hour || p.Overdue != 5*time.Hour {
		t.Errorf("%+v", p.Settings)
	}
	if diff := cmp.Diff(map[string]string{"interval": "agent", "since": "repository", "overdue": "global"}, p.Origin); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	const clean = "since: 3d\nlabels: [a, b]\nroster:\n  me: [one, two]\n"
	want, err := storeWith(t, clean).Load(repo.Scope())
	must(t, err)
	if len(want.Labels) != 2 || !want.Roster.Pairs("me", "two") {
		t.Fatalf("%+v", want)
	}
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		strings.ReplaceAll(clean, "  ", "\t"), strings.ReplaceAll(clean, " ", "\u00a0"), "---\n" + clean + "---\n",
		"Since: '3 days' # why\nLABELS: a, b\nroster:\n  Me:\n  - One\n  - two",
		`{"since": "3d", "labels": ["a", "b"], "roster": {"me": "one,two"}}`,
	} {
		got, err := storeWith(t, text).Load(repo.Scope())
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestQuietAuthorsAsPeopleWriteThem(t *testing.T) {
	both := []string{"vercel[bot]", "ana"}
	for text, want := range map[string][]string{
		"quiet_authors: vercel[bot], ana":             both,
		"quiet_authors:\n  - vercel[bot]\n  - '@ana'": both,
		`quiet_authors: ["vercel[bot]", ana]`:         both,
		"quiet_authors: [app/vercel, ana]":            both,
		"quiet_authors: []":                           nil,
	} {
		got, err := storeWith(t, text).Load(repo.Scope())
		if diff := cmp.Diff(want, got.QuietAuthors); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"since: 1d\nfeedbak: true":           `line 2: unknown setting "feedbak" (did you mean "feedback"?)`,
		"rooster: {a: b}":                    `did you mean "roster"`,
		"```yaml\nsince: 1d\n```":            "not valid YAML: line 1",
		"quiet_authors: [vercel[bot], ana]":  "quote each bot's name",
		"since:1d":                           "put a space after the colon",
		"since: 1d\n  overdue: 1h":           "line 2",
		"remind_after: 1h\nremind-after: 2h": "line 2: \"remind-after\" is given twice",
		"wake_command: [say, hello]":         "line 1: wake_command takes one value",
		"labels:\n  a: b":                    "line 2: expected a value",
		"since: 1d\n---\nsince: 2d":          "more than one YAML document",
		"roster:\n  '@me': builder":          "line 2: @me has no meaning in a file",
		"roster:\n  a: b\n  A: c":            "line 3: \"A\" is given twice",
		"roster: [a, b]":                     "line 1: expected lines",
		"labels: caf\xe9":                    "line 1 is not UTF-8",
	} {
		store := storeWith(t, text)
		if _, err := store.Load(repo.Scope()); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), store.Path(repo.Scope())) {
			t.Errorf("%q: %v, want the path and %q", text, err, want)
		}
	}
}

func TestNothingIsSilentlyIgnored(t *testing.T) {
	for _, c := range [][3]string{
		{"config.yml", "global: {since: 1d}", "unknown setting"}, {"config.yml", "roster: {a: b}", "belongs to a repository"}, {"config.yaml", "since: 1d", "would not be read"},
	} {
		store := Store(t.TempDir())
		write(t, filepath.Join(string(store), c[0]), c[1])
		if _, err := store.Load(repo.Scope()); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func TestEditsLeaveTheRestAlone(t *testing.T) {
	change, err := ParseChange("interval", "5s")
	must(t, err)
	for before, after := range map[string]string{
		"# Mine.\nsince: 1d\nInterval: 1m # agreed\n": "# Mine.\nsince: 1d\nInterval: 5s # agreed\n",
		"# Nothing yet.\n":                            "# Nothing yet.\n\ninterval: 5s\n",
		"interval: &d 1m\noverdue: *d\n":              "interval: 5s\noverdue: 1m\n",
	} {
		store := storeWith(t, before)
		must(t, store.Set(t.Context(), repo.Scope(), change))
		if got, _ := os.ReadFile(store.Path(repo.Scope())); string(got) != after {
			t.Errorf("%q became %q, want %q", before, got, after)
		}
	}
}

func TestEditsAtOnceAllCount(t *testing.T) {
	store := Store(t.TempDir())
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			// Logins and ids that YAML would take for something else.
			err := store.EditRoster(t.Context(), repo, func(r bus.Roster) error { r.Add(fmt.Sprint(i), "null", "007"); return nil })
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	p, err := store.Load(repo.Scope())
	if err != nil || len(p.Roster) != 8 || !p.Roster.Pairs("7", "null") || !p.Roster.Pairs("0", "007") {
		t.Errorf("%v, %v", p.Roster, err)
	}
}

func TestRegistry(t *testing.T) {
	store, renamed := Store(t.TempDir()), repo
	renamed.ID, renamed.Forge, renamed.Aliases = "42", "gitea", []string{"forge.example:3000/o/new"}
	agents := []Agent{{Repository: renamed, ID: "con", Login: "work", Checkouts: []string{"/a b"}}, {Repository: renamed, ID: "helper", Parent: "con"}}
	for _, a := range agents {
		must(t, store.SaveAgent(t.Context(), a))
	}
	other := Agent{Repository: NewRepository(forge.Repo{Host: "github.com", Owner: "o", Name: "typo"}), ID: "a"}
	must(t, store.SaveAgent(t.Context(), other))
	write(t, store.Path(other.Scope()), "agent:\n  logn: x\n")

	all := store.Registry()
	if diff := cmp.Diff(agents, all.Of(repo)); diff != "" {
		t.Error(diff)
	}
	if err := all.Problem(other); all.Problem(agents[0]) != nil || err == nil || !strings.Contains(err.Error(), `line 2: unknown field "logn"`) {
		t.Errorf("one typo must stop one agent: %v", all.Broken)
	}
	if !renamed.Named(forge.Repo{Owner: "O", Name: "NEW"}) || renamed.Named(forge.Repo{Host: "github.com", Owner: "o", Name: "r"}) {
		t.Error("Named must know an alias, and tell hosts apart")
	}
}
