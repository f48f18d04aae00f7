package teatest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext"
)

// Token returns the user's newest token in this World.
func (w *World) Token(as forgetest.User) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tokens[as]
}

// SetScopes gives the user a new token. A configuration from WriteTeaConfig keeps the old one.
func (w *World) SetScopes(as forgetest.User, scopes ...string) {
	w.t.Helper()
	name := fmt.Sprintf("%s-%d", w.repo.Owner, w.nextSerial())
	token := w.API(as, http.MethodPost, "/users/"+string(as)+"/tokens", object{
		"name":   name,
		"scopes": scopes,
	}).Get("sha1").Str

	w.registerKey(token)
	if w.server.directTea != "" && slices.Contains(scopes, "all") {
		w.server.proxy.users.Store(token, as)
	}

	w.mu.Lock()
	w.tokens[as] = token
	w.mu.Unlock()
	w.writeLogins(filepath.Join(w.home, ".tea", "tea.yml"), users)
}

// WriteTeaConfig saves a tea login named after each user, or after all four if
// none is given, for a program whose XDG_CONFIG_HOME is configHome.
func (w *World) WriteTeaConfig(configHome string, as ...forgetest.User) {
	w.t.Helper()
	if len(as) == 0 {
		as = users
	}
	w.writeLogins(filepath.Join(configHome, "tea", "config.yml"), as)
}

// writeLogins writes a tea configuration with a login for each of the users.
func (w *World) writeLogins(path string, as []forgetest.User) {
	w.t.Helper()
	config := []byte("logins:\n")
	for _, user := range as {
		config = fmt.Appendf(config, "  - {name: %s, user: %[1]s, url: %q, ssh_host: %q, token: %q}\n",
			user, w.server.URL, w.repo.Host, w.Token(user))
	}
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, config, 0o600))
}

// Environ returns a HOME that holds all four tea logins, and a PATH that starts with this World's tea. It
// does not set the XDG directories, and tea prefers any logins in XDG_CONFIG_HOME. For a program that must
// keep its own HOME, use WriteTeaConfig.
func (w *World) Environ(forgetest.User) []string {
	path := filepath.Dir(w.teaPath()) + string(os.PathListSeparator) + os.Getenv("PATH")
	return []string{"HOME=" + w.home, "PATH=" + path}
}

// Flags returns the flag that chooses the user's login.
func (w *World) Flags(as forgetest.User) []string { return []string{"--login", string(as)} }

// Options returns the options with which teaext finds this World's tea and logins.
func (w *World) Options() teaext.Options {
	return teaext.Options{Tea: w.teaPath(), Environ: forgetest.CleanEnviron(w.home)}
}

// Login returns the user's tea login.
func (w *World) Login(as forgetest.User) teaext.Login {
	return teaext.Login{Name: string(as), Host: w.repo.Host, URL: w.server.URL, User: string(as), SSHHost: "127.0.0.1"}
}

// Client builds a new adapter.
func (w *World) Client(as forgetest.User, env forge.Env) *forge.Client {
	return teaext.New(w.Login(as), env, w.Options())
}
