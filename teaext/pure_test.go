package teaext

import (
	"bytes"
	"encoding/json"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"gh-monitor/cycle/forge"
)

func TestConfigPaths(t *testing.T) {
	home := t.TempDir()
	for _, tc := range []struct {
		goos string
		env  map[string]string
		want string
	}{
		{"linux", map[string]string{"HOME": home, "XDG_CONFIG_HOME": "relative"}, ".config"},
		{"darwin", map[string]string{"HOME": home}, "Library/Application Support"},
		{"darwin", map[string]string{"HOME": home, "XDG_CONFIG_HOME": filepath.Join(home, "xdg")}, "xdg"},
		{"windows", map[string]string{"USERPROFILE": home}, "AppData/Local"},
		{"windows", map[string]string{"USERPROFILE": home, "LOCALAPPDATA": filepath.Join(home, "local")}, "local"},
	} {
		want := []string{filepath.Join(home, tc.want, "tea", "config.yml"), filepath.Join(home, ".tea", "tea.yml")}
		if got := configPaths(tc.goos, func(name string) string { return tc.env[name] }); !slices.Equal(got, want) {
			t.Errorf("%s with %v: got %q, want %q", tc.goos, tc.env, got, want)
		}
	}
	if got := configPaths("linux", func(string) string { return "" }); got != nil {
		t.Errorf("without a home: got %q", got)
	}
}

func TestWhatTea012Carries(t *testing.T) {
	for body, want := range map[string]string{
		`{"body":"a, b=c\n","new_position":3}`: "-F body=@- -F new_position=3 <a, b=c\n\n",
		`{"name":"007"}`:                       "-f name=007 <",
		`{"name":"@file"}`:                     "-f name=@file <",
		`{"name":"a,b"}`:                       "",
		`{"body":"\u00e9"}`:                    "",
		`{"labels":[1]}`:                       "",
		`{"config":{"secret":"s"}}`:            "",
	} {
		got := ""
		if args, stdin, ok := fieldArgs([]byte(body)); ok {
			got = strings.Join(args, " ") + " <" + string(stdin)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for want, header := range map[time.Duration]http.Header{
		time.Minute:      {},
		time.Second:      {"Retry-After": {"-5"}},
		time.Hour:        {"Retry-After": {"999999"}},
		2 * time.Minute:  {"Retry-After": {"Tue, 01 Jan 2030 00:02:00 GMT"}, "Date": {"Tue, 01 Jan 2030 00:00:00 GMT"}},
		10 * time.Minute: {"Ratelimit": {`"baseline";r=0;t=600`}},
	} {
		if got := retryAfter(header); got != want {
			t.Errorf("%v: got %s, want %s", header, got, want)
		}
	}
}

func TestRequiredPatterns(t *testing.T) {
	for _, tc := range []struct {
		pattern, name string
		want          bool
	}{
		{"ci / * (push)", "ci / unit/linux (push)", true},
		{"test", "test 2", false},
		{"a.b", "axb", false},
		{"{lint,test}-?", "test-1", true},
		{"go[!0-4]", "go3", false},
		{"go[0-4]", "go3", true},
		{`a\*`, "ab", false},
		{"build [linux]", "build [linux]", true},
		{"{open", "open", false},
	} {
		if got := len(matchingChecks(tc.pattern, []forge.Check{{Name: tc.name}})) == 1; got != tc.want {
			t.Errorf("%q on %q: got %t", tc.pattern, tc.name, got)
		}
	}
	everything := publicRules{RequiresChecks: true}
	if everything.checksMet(nil) || !everything.checksMet([]forge.Check{{Name: "test", State: forge.CheckPassed}}) {
		t.Error("a requirement without patterns must want at least one check, passed")
	}
}

func TestAFailedTeaIsReportedByItsCause(t *testing.T) {
	for stderr, want := range map[string]string{
		`Error: request failed: Get "https://git.example/api/v1/user": connection refused`: "connection refused",
		"NOTE: something\nError: no login found\n":                                         "tea exited with status 1: Error: no login found",
	} {
		_, err := parseReply(teaOutput{stderr: []byte(stderr), exit: 1})
		if err == nil || err.Error() != want {
			t.Errorf("for %q: got %v, want %q", stderr, err, want)
		}
	}
}

func FuzzParseReply(f *testing.F) {
	f.Add("NOTE: x\nHTTP/1.1 200 OK\nX-Total-Count: 1\n\n", `[{"id":1}]`, 0)
	f.Add("HTTP/2.0 404 Not Found\r\n\r\n", `{"message":"","url":""}`, 0)
	f.Add("", "HTTP/1.1 200 OK\n\n[]", 0)
	f.Add("HTTP/1.1 200 OK\n\nError: failed to read response: unexpected EOF\n", `{"statuses":[{"id"`, 1)
	f.Fuzz(func(t *testing.T, stderr, stdout string, exit int) {
		r, err := parseReply(teaOutput{[]byte(stdout), []byte(stderr), exit})
		if err != nil {
			return
		}
		if exit != 0 || !strings.Contains(stderr, "HTTP/") || r.status < 100 || r.status > 599 || string(r.body) != stdout {
			t.Fatalf("accepted as %+v", r)
		}
		_, bare := decodePage[comment](r, "")
		_, wrapped := decodePage[commitStatus](r, "statuses")
		_, own := apiMessage(r.body)
		if (bare || wrapped || own) && !json.Valid(r.body) {
			t.Fatal("read a body that is not JSON")
		}
	})
}

func FuzzBodyArrivesWhole(f *testing.F) {
	f.Add("a, b=c\r\n")
	f.Add("日本語 👀 \\u00e9 \x00")
	f.Fuzz(func(t *testing.T, text string) {
		body, err := asciiJSON(newComment{Body: text})
		var back newComment
		if err != nil || json.Unmarshal(body, &back) != nil || back.Body != string([]rune(text)) || bytes.ContainsFunc(body, func(r rune) bool { return r >= utf8.RuneSelf }) {
			t.Fatalf("encoded as %s, %v", body, err)
		}
		if _, stdin, ok := fieldArgs(body); ok && string(stdin) != text+"\n" {
			t.Fatalf("tea would read %q", stdin)
		}
	})
}

func FuzzLogTail(f *testing.F) {
	f.Add(strings.Repeat("line\n", 50))
	f.Add(strings.Repeat(strings.Repeat("語", 500)+"\n", 9))
	f.Add("\x1b]0;title\a\x1b[31mred\r\u202e\xff")
	f.Fuzz(func(t *testing.T, log string) {
		tail := logTail(log)
		if len(tail) > 2048 || strings.Count(tail, "\n") >= 20 || !utf8.ValidString(tail) || strings.ContainsAny(tail, "\x1b\r\a\u202e") {
			t.Fatalf("got %q", tail)
		}
	})
}
