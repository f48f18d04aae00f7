// Package storytest runs the user stories: testscript files that run the built
// program, as a person would, against a forge that the test has started.
//
// A story names its forges in a line "# forges: github gitea", and the programs
// it needs in "# needs: gh". It starts in a checkout whose origin is a new
// repository, with a home of its own, logged in as user2. PATH holds only what
// this package put there. $REPO, $HOST, $OWNER and $NAME name the repository, $WEB is
// its page, and $CONFIG and $STATE are its directories.
//
// Beside testscript's own commands there are:
//
//	gh-monitor ARGS, gh ARGS, git ARGS   run the program, which must exit 0
//	exits CODE PROGRAM ARGS              run a program, which must exit with CODE
//	refused CODE PATTERN ARGS            gh-monitor must fail with one message that names a next step, and post nothing
//	capture NAME PATTERN                 set a variable to the first group, or all, of a match in stdout
//	disk full|readonly|ok                change what later programs may write
//	private                              all that the program has written is for its owner alone
//	await FILE PATTERN                   wait for text in a file
//	waiting AGENT                        wait until a process waits for the agent's events
//	signal NAME, exited CODE             signal the last background program; after wait, check its code
//	forge VERB ARGS                      act on the forge or look at it; see onForge
//
// Every story also fails if a token shows in any output or file, or if a request
// is made for a host that it did not start.
package storytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"gh-monitor/bbext/bbtest"
	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/settings"
	"gh-monitor/ghext/ghtest"
	"gh-monitor/teaext/teatest"
)

var forges = []string{"github", "dotcom", "enterprise", "app", "gitea", "oldtea", "bitbucket"}

// utilities are what stories and their shell scripts may use.
var utilities = []string{"sh", "git", "cat", "chmod", "grep", "head", "mkfifo", "sed", "tr", "wc"}

// Run plays every story in dir on each forge that it names.
func Run(t *testing.T, dir string, gitea *teatest.Shared) {
	if runtime.GOOS == "windows" {
		t.Skip("the stories use a POSIX shell")
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.txtar"))
	on := map[string][]string{}
	for _, file := range files {
		named := declared(t, file, "forges")
		if len(named) == 0 || slices.ContainsFunc(named, func(name string) bool { return !slices.Contains(forges, name) }) {
			t.Fatalf("%s must name its forges, from %v", file, forges)
		}
		for _, name := range named {
			on[name] = append(on[name], file)
		}
	}
	for _, name := range forges {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Files: on[name], Cmds: commands, Deadline: time.Now().Add(10 * time.Minute),
				Condition: func(condition string) (bool, error) { return condition == name, nil },
				Setup: func(env *testscript.Env) error {
					file := filepath.Join(dir, strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")+".txtar")
					return setUp(env, name, file, gitea)
				},
			})
		})
	}
}

func readStory(t forgetest.TB, file string) string {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text)
}

// declared returns the words of a story's line "# KEY: WORDS".
func declared(t forgetest.TB, file, key string) []string {
	if m := regexp.MustCompile(`(?m)^# ` + key + `:(.*)$`).FindStringSubmatch(readStory(t, file)); m != nil {
		return strings.Fields(m[1])
	}
	return nil
}

// mentionsTea reports whether a story is about tea. Its requests then go through tea in spite of teatest.Direct.
func mentionsTea(t forgetest.TB, file string) bool {
	return regexp.MustCompile(`\btea\b`).MatchString(readStory(t, file))
}

// story is one script's forge and home.
type story struct {
	t     forgetest.TB
	world forgetest.World
	// github is the story's GitHub or else, as a proxy, what stops a stray request.
	github    *ghtest.Server
	home, bin string
	tokens    []string
	items     []int
	sibling   *ghtest.World
	lift      func()
	disk      string
	signalled *exec.Cmd
}

type storyKey struct{}

// setUp starts a story's forge, and gives the story a home and a checkout.
func setUp(env *testscript.Env, kind, file string, gitea *teatest.Shared) error {
	t := env.T().(forgetest.TB)
	s := &story{t: t, home: t.TempDir(), bin: t.TempDir()}
	env.Values[storyKey{}] = s
	s.link(cmdtest.Binary(t))
	for _, name := range slices.Concat(utilities, declared(t, file, "needs")) {
		s.link(forgetest.Program(t, name))
	}
	hub := ghtest.New(t, forge.SystemClock{})
	s.world, s.github = hub, hub.Server
	env.Vars = slices.Concat(env.Vars, forgetest.CleanEnviron(s.home), []string{"HTTP_PROXY=" + s.github.URL, "HTTPS_PROXY=" + s.github.URL})
	user, web := forgetest.Writer, "https://"
	switch kind {
	case "github":
		web = "http://"
	case "app":
		user, web = "helper[bot]", "http://"
	case "dotcom", "enterprise":
		if runtime.GOOS != "linux" {
			t.Skipf("SSL_CERT_FILE and the unix socket are relied on for Linux alone")
		}
		s.world = map[string]func() *ghtest.World{"dotcom": hub.OnGitHubCom, "enterprise": hub.OnEnterprise}[kind]()
	case "gitea", "oldtea":
		w := gitea.NewRepo(t)
		if mentionsTea(t, file) {
			w.InsistOnTea()
		}
		tea := w.Options().Tea
		if kind == "oldtea" {
			tea = forgetest.File(t, "GH_MONITOR_TEST_OLD_TEA")
		}
		s.link(tea)
		s.world, web = w, "http://"
	case "bitbucket":
		s.world = bbtest.New(t, forge.SystemClock{})
	}
	s.logIn(env.Setenv, user)
	repo := s.world.Repo()
	dir := filepath.Join("gh-monitor", settings.NewRepository(repo).Dir)
	env.Vars = append(env.Vars, "PATH="+s.bin, "BIN="+s.bin, "ME="+string(user),
		"REPO="+repo.String(), "HOST="+repo.Host, "OWNER="+repo.Owner, "NAME="+repo.Name,
		"WEB="+web+repo.String(),
		"CONFIG="+filepath.Join(s.home, "config", dir), "STATE="+filepath.Join(s.home, "state", dir))
	env.Defer(s.tearDown)
	for _, args := range [][]string{{"init", "-q", "-b", "main"}, {"remote", "add", "origin", web + repo.String() + ".git"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = env.WorkDir, env.Vars
		if err := git.Run(); err != nil {
			return err
		}
	}
	return nil
}

// link puts a program on the story's PATH.
func (s *story) link(program string) {
	if err := os.Symlink(program, filepath.Join(s.bin, filepath.Base(program))); err != nil {
		s.t.Fatalf("%v", err)
	}
}

// logIn gives tea a login for each user, or puts the first one's token in the environment.
func (s *story) logIn(setenv func(name, value string), users ...forgetest.User) {
	if w, ok := s.world.(*teatest.World); ok {
		w.WriteTeaConfig(filepath.Join(s.home, "config"), users...)
		for _, user := range users {
			s.tokens = append(s.tokens, w.Token(user))
		}
		return
	}
	for _, variable := range s.world.Environ(users[0]) {
		name, value, _ := strings.Cut(variable, "=")
		setenv(name, value)
		if strings.HasSuffix(name, "TOKEN") {
			s.tokens = append(s.tokens, value)
		}
	}
}

// tearDown fails the story if it made a request for another host, or left a token in a file.
func (s *story) tearDown() {
	s.setWritable(true)
	if strays := s.github.Strays(); len(strays) > 0 {
		s.t.Fatalf("requests were made for %v", strays)
	}
	s.eachPath(func(path string, _ os.FileInfo) {
		if text, _ := os.ReadFile(path); s.holdsToken(string(text)) {
			s.t.Fatalf("%s holds a token", path)
		}
	})
}

func (s *story) holdsToken(text string) bool {
	return slices.ContainsFunc(s.tokens, func(token string) bool { return strings.Contains(text, token) })
}

// eachPath visits all that the program has written.
func (s *story) eachPath(visit func(path string, info os.FileInfo)) {
	for _, root := range []string{"config", "state", "cache"} {
		_ = filepath.Walk(filepath.Join(s.home, root, "gh-monitor"), func(path string, info os.FileInfo, err error) error {
			if err == nil {
				visit(path, info)
			}
			return err
		})
	}
}
