package teaext_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext/teatest"
)

// oddName is a login's name that a shell would take apart.
const oddName = `Jo's "work" $HOME`

var deadToken = strings.Repeat("0", 40)

// teaUser is somebody in a checkout of a Gitea's repository, who does what the program tells them to.
type teaUser struct {
	cmdtest.Shell
	t      *testing.T
	world  *teatest.World
	config string // tea's
	oldTea bool
}

// withEachTea runs a test with the current tea, and with the last that has no api command.
func withEachTea(t *testing.T, test func(u teaUser)) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the advice is for a POSIX shell")
	}
	for name, old := range map[string]bool{"current": false, "old": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tea := forgetest.Program(t, "tea")
			if old {
				tea = forgetest.File(t, "GH_MONITOR_TEST_OLD_TEA")
			}
			sh := cmdtest.NewShell(t).With("PATH=" + filepath.Dir(tea) + string(os.PathListSeparator) + os.Getenv("PATH"))
			u := teaUser{Shell: sh, t: t, world: gitea.NewRepo(t), oldTea: old}
			u.config = filepath.Join(sh.Home, "config", "tea", "config.yml")
			u.paste("git init -q -b main && git remote add origin http://" + u.world.Repo().String())
			test(u)
		})
	}
}

// login returns an entry of tea's configuration.
func (u teaUser) login(name, fields string) string {
	return fmt.Sprintf("  - {name: %q, url: 'http://%s', %s}\n", name, u.world.Repo().Host, fields)
}

func (u teaUser) saveLogins(logins ...string) {
	u.t.Helper()
	if err := os.MkdirAll(filepath.Dir(u.config), 0o700); err != nil {
		u.t.Fatal(err)
	}
	if err := os.WriteFile(u.config, []byte("logins:\n"+strings.Join(logins, "")), 0o600); err != nil {
		u.t.Fatal(err)
	}
}

func (u teaUser) token() string { return u.world.Token(forgetest.Writer) }

// refused runs a command that must fail, and returns what it printed.
func (u teaUser) refused(args ...string) string {
	u.t.Helper()
	result := u.Try(args...)
	if result.Code == 0 {
		u.t.Fatalf("%v succeeded: %s", args, result.Stdout)
	}
	return result.Stdout + result.Stderr
}

// find returns the group of pattern's first match in text.
func (u teaUser) find(text, pattern string) string {
	u.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		u.t.Fatalf("nothing matches %s in: %s", pattern, text)
	}
	return match[1]
}

// paste runs a line in a shell, with the token filled in.
func (u teaUser) paste(line string) string {
	u.t.Helper()
	return u.Must(u.Program("sh", "-c", strings.Replace(line, "TOKEN", u.token(), 1)))
}

// followAdvice pastes the first tea command of a message. It first creates the token that the message describes, if any.
func (u teaUser) followAdvice(message string) {
	u.t.Helper()
	if strings.Contains(message, "create a token") {
		u.createToken(message)
	}
	u.paste(u.find(message, "`(tea logins [^`]+)`"))
}

func (u teaUser) createToken(message string) {
	u.t.Helper()
	scopes := u.find(message, `create a token with (.+?) at http`)
	u.world.SetScopes(forgetest.Writer, regexp.MustCompile(`\w+:\w+`).FindAllString(scopes, -1)...)
}

// failsUntilAdviceIsFollowed shows that a command fails, and works once its advice has been followed.
func (u teaUser) failsUntilAdviceIsFollowed(args ...string) {
	u.t.Helper()
	u.followAdvice(u.refused(args...))
	u.Run(args...)
}

func TestAdviceForAMissingLoginWorks(t *testing.T) {
	withEachTea(t, func(u teaUser) {
		u.failsUntilAdviceIsFollowed("init", "--as", "builder")
		u.saveLogins()
		u.failsUntilAdviceIsFollowed("init", "--as", "builder", "--login", oddName)
		u.saveLogins()
		u.failsUntilAdviceIsFollowed("cycle")
	})
}

func TestAdviceForADeadTokenWorks(t *testing.T) {
	withEachTea(t, func(u teaUser) {
		other := u.login("other", "token: "+u.world.Token(forgetest.Reader))
		dead := u.login(oddName, "default: true, token: '"+deadToken+"'")
		u.saveLogins(other, dead)
		u.failsUntilAdviceIsFollowed("init", "--as", "builder", "--login", oddName)
		if chosen := u.paste("tea logins default"); !strings.Contains(chosen, oddName) {
			u.t.Errorf("the login is no longer the default: %s", chosen)
		}

		u.saveLogins(dead)
		u.refused("cycle")
		u.followAdvice(u.Try("status").Stdout)
		u.Run("cycle")

		u.world.SetScopes(forgetest.Writer, "read:issue", "read:repository", "read:user")
		u.saveLogins(u.login(oddName, "token: "+u.token()))
		u.failsUntilAdviceIsFollowed("doctor")

		u.saveLogins(u.login("-dash", "token: '"+deadToken+"'"))
		u.failsUntilAdviceIsFollowed("init", "--as", "builder", "--login=-dash")
	})
}

func TestAdviceForADeadLimitedTokenWorks(t *testing.T) {
	withEachTea(t, func(u teaUser) {
		u.world.SetScopes(forgetest.Writer, "write:issue", "read:repository")
		u.saveLogins(u.login("work", "token: "+u.token()))
		u.Run("init", "--as", "builder")

		u.saveLogins(u.login("work", "token: '"+deadToken+"'"))
		message := u.refused("cycle")
		u.createToken(message)
		if file := u.find(message, `make it the token of login "work" in (.+) \(HTTP 401`); file != u.config {
			u.t.Errorf("the advice names %s, want %s", file, u.config)
		}
		u.saveLogins(u.login("work", "token: "+u.token()))
		u.Run("cycle")

		u.saveLogins()
		u.Shell = u.With("GITEA_INSTANCE_URL=http://"+u.world.Repo().Host, "GITEA_TOKEN="+deadToken)
		message = u.refused("init", "--as", "job")
		u.createToken(message)
		u.With(u.find(message, `set (\w+) to it`)+"="+u.token()).Run("init", "--as", "job")
	})
}

func TestAdviceForAnSSHKeyLoginWorks(t *testing.T) {
	withEachTea(t, func(u teaUser) {
		u.saveLogins(u.login(oddName, "ssh_agent: true, ssh_key_agent_pub: 'SHA256:key'"))
		u.find(u.refused("doctor"), `(has an SSH key and no token)`)
		u.failsUntilAdviceIsFollowed("init", "--as", "builder")
	})
}

func TestAdviceForAnExpiredOAuthTokenWorks(t *testing.T) {
	withEachTea(t, func(u teaUser) {
		expired := func(refreshToken string) {
			u.saveLogins(u.login(oddName, "token: expired, token_expiry: 1, refresh_token: "+refreshToken))
		}
		expired(u.world.RefreshToken(forgetest.Writer))
		if u.oldTea {
			message := u.refused("init", "--as", "builder")
			u.paste(u.find(message, "`(tea logins oauth-refresh [^`]+)`"))
		}
		u.Run("init", "--as", "builder")

		expired("revoked")
		message := u.refused("cycle")
		u.createToken(message)
		u.paste(u.find(message, "`(tea logins delete [^`]+)`"))
		u.Run("cycle")
	})
}

func TestAdviceToChooseALoginWorks(t *testing.T) {
	withEachTea(t, func(u teaUser) {
		u.world.OpenIssue(forgetest.Owner, "Work")
		u.saveLogins(u.login(oddName, "token: "+u.token()), u.login("other", "token: "+u.world.Token(forgetest.Reader)))
		send := []string{"send", "1", "--to", "any", "--body", "Hello."}
		message := u.refused(send...)
		name := u.find(message, `\((.+), other\)`)
		u.paste(strings.Replace(u.find(message, "`(tea logins default NAME)`"), "NAME", name, 1))
		u.Run(send...)

		u.paste("git remote remove origin")
		message = u.refused("setup", "claude", "--everywhere", "--login", "other")
		u.paste(strings.Replace(u.find(message, "`(tea logins default NAME)`"), "NAME", "other", 1))
		u.Run("setup", "claude", "--everywhere")
	})
}

func TestAdviceForACheckoutThatHooksDoNotServeWorks(t *testing.T) {
	withEachTea(t, func(u teaUser) {
		u.Run("setup", "claude", "--everywhere")
		finding := u.find(u.refused("doctor"), `(is not served.*\n.*)`)
		u.followAdvice(strings.Replace(finding, "URL", "http://"+u.world.Repo().Host, 1))
		u.find(u.Try("doctor").Stdout, `(✓ checkout)`)
	})
}

func TestAdviceForATeaThatCannotRunTellsItFromOneThatCan(t *testing.T) {
	withEachTea(t, func(u teaUser) {
		u.saveLogins(u.login("work", "token: "+u.token()))
		dir := u.t.TempDir()
		noError(u.t, teatest.WriteProgram(filepath.Join(dir, "tea"), []byte("#!/no/such/interpreter\n")))
		broken := u
		broken.Shell = u.With("PATH=" + dir)

		check := u.find(broken.refused("init", "--as", "builder", "-R", u.world.Repo().String()), "`(tea [^`]+)`")
		if u.Wait(broken.Program("sh", "-c", check)).Code == 0 {
			u.t.Errorf("`%s` succeeds with the broken tea", check)
		}
		u.paste(check)
	})
}

func TestAdviceForABrokenConfigurationNamesTheLine(t *testing.T) {
	withEachTea(t, func(u teaUser) {
		good := u.login("work", "token: "+u.token())
		u.saveLogins(good, "  - "+u.token()+"\n")
		message := u.refused("init", "--as", "builder")
		if line := u.find(message, `correct line (\d+)`); line != "3" || strings.Contains(message, u.token()[:7]) {
			u.t.Errorf("want line 3 and no token in: %s", message)
		}
		u.saveLogins(good)
		u.Run("init", "--as", "builder")
	})
}
