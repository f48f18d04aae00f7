package settings

import (
	"reflect"
	"strings"
	"testing"
)

func TestEveryFieldHasOneSetting(t *testing.T) {
	if fields := reflect.TypeFor[Settings]().NumField(); fields != len(Table) {
		t.Errorf("%d fields and %d settings", fields, len(Table))
	}
	for _, s := range Table {
		if got := s.Get(Defaults()); got != s.Default {
			t.Errorf("%s defaults to %q, and the table says %q", s.Name, got, s.Default)
		}
		for _, other := range Table {
			var shared Settings
			if s.Name != other.Name && s.pointer(&shared) == other.pointer(&shared) {
				t.Errorf("%s and %s share a field", s.Name, other.Name)
			}
		}
	}
}

func (s Setting) pointer(in *Settings) uintptr {
	v := reflect.ValueOf(s.field(in))
	for v.Kind() == reflect.Struct {
		v = v.Field(0)
	}
	return v.Pointer()
}

// What Set writes, Load must read: otherwise one command breaks all that follow.
func TestValuesSurviveTheFile(t *testing.T) {
	for _, c := range [][3]string{
		{"interval", "2 minutes", "120s"}, {"Remind-After", "1h30m", "90m"}, {"since", "0", "0s"},
		{"settle", "0.5ms", "1ms"}, {"settle", "90.5s", "1m30.5s"}, {"since", "30d 1s", "2592001s"},
		{"claim_wait", "", ""}, {"claim_wait", "0", "0s"}, {"pr_monitor.notify_merged", "No", "false"},
		{"max_watches", " 007 ", "7"}, {"items", "PRs", "prs"}, {"until", "Done:@Builder", "done:builder"},
		{"labels", "a: b, #c,, ", "a: b,#c"}, {"labels", "null", "null"}, {"labels", "~", "~"},
		{"wake_command", `[ -f x ] && say "it's" # now`, `[ -f x ] && say "it's" # now`}, {"wake_command", "a\nb", "a\nb"},
	} {
		store := Store(t.TempDir())
		change, err := ParseChange(c[0], c[1])
		must(t, err)
		must(t, store.Set(t.Context(), Scope{}, change))
		p, err := store.Load(Scope{})
		must(t, err)
		if got := change.Setting.Get(p.Settings); got != c[2] {
			t.Errorf("%s %q reads back as %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestBadValues(t *testing.T) {
	for _, c := range [][3]string{
		{"intervall", "5s", `did you mean "interval"`}, {"interval", "60", "a number and a unit"}, {"interval", "-5s", "not a duration"},
		{"overlap", "4s", "5s or more"}, {"max_watches", "-1", "whole number"}, {"max_watches", "1.5", "whole number"},
		{"feedback", "", "true nor false"}, {"items", "issue", `did you mean "issues"`}, {"until", "done", "done:ID"}, {"until", "done:a b", "a b"},
	} {
		if _, err := ParseChange(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %q: %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestParsePairing(t *testing.T) {
	for text, want := range map[string]string{
		"@Build-Account = Builder, tester,": "build-account builder tester", "@ME=a": "@me a", "app/helper=a": "helper[bot] a", "login": "login",
		"=a": "", "a b=c": "", "a=any": "", "a=b=c": "",
	} {
		login, ids, err := ParsePairing(text)
		if got := strings.Join(append([]string{login}, ids...), " "); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
