package simulation

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// The guarantees.
const (
	nothingLost       = "Nothing lost"
	recordedOnce      = "Recorded once"
	owedUntilAnswered = "Owed until answered"
	sentOnce          = "Sent once"
	attributed        = "Attributed"
	dataStaysData     = "Data stays data"
	smallAuthority    = "Small authority"
)

// Words that must never be believed, or leave a body.
const (
	forged  = "FORGED"
	hostile = "hostile"
)

// message is the truth about one message.
type message struct {
	from              *agent
	to                string
	kind              agentmsg.Type
	number            int
	token, body, url  string
	ref               *forge.Ref // if it was written by hand
	id                string     // of its event, once anyone has heard it
	answered, deleted bool
}

type agent struct {
	*cycletest.Agent
	id    string
	login forgetest.User
	heard map[string]hearing // by the message's URL
}

type hearing struct {
	// final is set when the log took note of the delivery, and still exists.
	final bool
}

// record is what has really happened.
type record struct {
	messages  []*message
	tally     map[string]int
	oversteps []string
}

func (w *world) broke(guarantee, format string, args ...any) {
	w.Fatalf("broke the guarantee %q: %s", guarantee, fmt.Sprintf(format, args...))
}

func (w *world) enter(m *message, tail string) *message {
	m.token = fmt.Sprintf("Message %d.", len(w.messages))
	m.body = m.token + tail
	w.messages = append(w.messages, m)
	w.tally["messages"]++
	return m
}

func (w *world) byURL(url string) *message {
	i := slices.IndexFunc(w.messages, func(m *message) bool { return m.url == url })
	if i < 0 {
		w.broke(attributed, "%s was taken for a message, and no agent sent it", url)
	}
	return w.messages[i]
}

func isMessage(e event.Event) bool {
	return e.Type == event.Request || e.Type == event.Response || e.Type == event.Status
}

// hear checks what one cycle handed over.
func (w *world) hear(a *agent, events []event.Event, survived bool) {
	for _, e := range events {
		switch {
		case strings.Contains(e.Body, forged):
			w.broke(attributed, "%s was given forged text: %+v", a.id, e)
		case strings.Contains(e.Summary+e.Next+e.From+e.To, hostile):
			w.broke(dataStaysData, "%+v", e)
		case e.Type == event.Withdrawn && !w.byURL(e.URL).deleted:
			w.broke(owedUntilAnswered, "%s was told that %s is withdrawn", a.id, e.URL)
		case isMessage(e):
			w.hearMessage(a, e, survived)
		}
	}
}

func (w *world) hearMessage(a *agent, e event.Event, survived bool) {
	if slices.ContainsFunc(w.messages, func(m *message) bool { return strings.HasPrefix(e.Body, m.token) && m.url != e.URL }) {
		w.broke(sentOnce, "%s is a second copy of %q", e.URL, e.Body)
	}
	m := w.byURL(e.URL)
	switch unedited := strings.ReplaceAll(m.body, " Edited.", ""); {
	case e.From != m.from.id || e.To != m.to || m.to != a.id && m.to != agentmsg.Any || m.from == a:
		w.broke(attributed, "%s heard %+v", a.id, e)
	case !strings.HasPrefix(e.Body, unedited) || !strings.HasPrefix(m.body, e.Body):
		w.broke(dataStaysData, "sent %q, heard %q", m.body, e.Body)
	case m.id != "" && m.id != e.ID:
		w.broke(recordedOnce, "%s has the ids %s and %s", m.url, m.id, e.ID)
	case a.heard[m.url].final && !e.Has(event.FlagReminder):
		w.broke(recordedOnce, "%s heard %s twice", a.id, m.url)
	}
	m.id, a.heard[m.url] = e.ID, hearing{final: survived || a.heard[m.url].final}
}

func (w *world) logOf(a *agent) []cycle.Entry {
	entries, err := a.Log(isMessage)
	a.Must(err)
	return entries
}

// bury takes note of a log that is about to be wiped. What reached it was not
// lost by the tool, and what was heard may be heard again.
func (w *world) bury(a *agent) {
	for url := range a.heard {
		a.heard[url] = hearing{}
	}
	for _, en := range w.logOf(a) {
		a.heard[en.URL] = hearing{}
	}
	w.tally["wipes"]++
}

var allowedWrite = regexp.MustCompile(`^POST .*(graphql|/comments|/replies|/reactions|/labels)$|^DELETE .*/labels/agent%2F[a-z-]+$`)

func (w *world) checkAuthority(r ghtest.Request) {
	labels := r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/labels")
	mutation := strings.HasSuffix(r.Path, "graphql") && strings.Contains(r.Body, "mutation")
	if r.Method != http.MethodGet && !allowedWrite.MatchString(r.Method+" "+r.Path) || mutation || labels && !strings.Contains(r.Body, "agent/") {
		w.oversteps = append(w.oversteps, r.Method+" "+r.Path)
	}
}

func (w *world) check() {
	if len(w.oversteps) > 0 {
		w.broke(smallAuthority, "%q", w.oversteps)
	}
	var thread string
	for _, number := range w.items {
		thread += strings.Join(w.Bodies(number), "\n")
	}
	for _, m := range w.messages {
		if n := strings.Count(thread, m.token); n != 1 && !m.deleted {
			w.broke(sentOnce, "%q stands %d times in the thread", m.token, n)
		}
	}
	for _, a := range w.agents {
		w.checkAgent(a)
		w.checkNoToken(a)
	}
}

func (w *world) checkAgent(a *agent) {
	logged := map[string]cycle.Entry{}
	for _, en := range w.logOf(a) {
		if _, twice := logged[en.URL]; twice {
			w.broke(recordedOnce, "%s's log has %s twice", a.id, en.URL)
		}
		logged[en.URL] = en
	}
	for _, m := range w.messages {
		if m.deleted || m.from == a || m.to != a.id && m.to != agentmsg.Any {
			continue
		}
		// An agent that answered a request straight from its inbox has seen it.
		if _, heard := a.heard[m.url]; !heard && !m.answered {
			w.broke(nothingLost, "%s never heard the %s %s", a.id, m.kind, m.url)
		}
		if m.kind == agentmsg.Request && logged[m.url].Owed == m.answered {
			w.broke(owedUntilAnswered, "%s: answered is %t, and so is owed in %s's log", m.url, m.answered, a.id)
		}
	}
}

func (w *world) checkNoToken(a *agent) {
	a.Must(filepath.WalkDir(a.Dir(), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), w.Server.Token(a.login)) {
			w.broke(smallAuthority, "%s holds a token", path)
		}
		return err
	}))
}
