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
	neverStuck        = "Never stuck"
	noSilentLoss      = "Silence means that nothing happened"
	// nothingUndone is what the engine promises for reading and delivering with no lock held.
	nothingUndone = "An ack or unwatch is never undone"
)

var guarantees = []string{
	nothingLost, recordedOnce, owedUntilAnswered, sentOnce, attributed,
	dataStaysData, smallAuthority, neverStuck, noSilentLoss,
}

// Words that must never be believed, or leave a body.
const (
	forged  = "FORGED"
	hostile = "hostile"
)

// message is the truth about one message.
type message struct {
	// from is the agent that sent it, unless a person did.
	from              *agent
	person            forgetest.User
	to                string
	kind              agentmsg.Type
	number            int
	token, body, url  string
	ref               *forge.Ref // if it was written by hand
	id                string     // of its event, once anyone has heard it
	answered, deleted bool
}

// sender returns the id that the message's event has in from.
func (m *message) sender() string {
	if m.person != "" {
		return personID(m.person)
	}
	return m.from.id
}

func (m *message) isFor(a *agent) bool {
	return m.from != a && (m.to == a.id || m.to == agentmsg.Any)
}

// agent is an agent, and the truth about what it has done and been told.
type agent struct {
	*cycletest.Agent
	id    string
	login forgetest.User
	// heard holds the URLs of the messages that it has seen.
	heard map[string]bool
	// held holds the ids of the events that a Hand has right now.
	held map[string]bool
	// hadUnfinishedDelivery is set by a delivery that died or left events behind.
	hadUnfinishedDelivery bool
	logState
}

// logState is the truth about what an agent's log knows. It goes when the log is wiped.
type logState struct {
	// delivered and acked hold event ids.
	delivered, acked map[string]bool
	// returned holds, by id, the events whose lease ended without their being taken.
	returned map[string]event.Event
	watches  []*watched
	// timers holds the ids of the timers whose event it has yet to see.
	timers map[string]bool
	// notes holds the ids of the user's notes that it has yet to see.
	notes map[string]bool
}

func newLogState() logState {
	return logState{
		delivered: map[string]bool{},
		acked:     map[string]bool{},
		returned:  map[string]event.Event{},
		timers:    map[string]bool{},
		notes:     map[string]bool{},
	}
}

func newAgent(m *cycletest.Machine, id string, login forgetest.User) *agent {
	settings := []string{
		"max_messages=1000000", "max_watches=1000", "max_machine_watches=1000",
		"remind_after=1m", // soon enough for reminders to meet faults
	}
	return &agent{
		Agent:    m.Agent(id, login, settings...),
		id:       id,
		login:    login,
		heard:    map[string]bool{},
		held:     map[string]bool{},
		logState: newLogState(),
	}
}

// see records that the agent has seen an event, in a delivery or in its inbox.
func (a *agent) see(e event.Event) {
	delete(a.returned, e.ID)
	delete(a.timers, e.Watch)
	delete(a.notes, e.ID)
	if isMessage(e) {
		a.heard[e.URL] = true
	}
	if e.Type == event.NewComment {
		for _, known := range a.watches {
			delete(known.unheard, e.URL)
		}
	}
}

// record is what has really happened.
type record struct {
	messages []*message
	// comments holds, by URL, what people have said on the pull requests.
	comments  map[string]*comment
	refused   []refusedHeader
	oversteps []string
}

// countCheck counts one check of a guarantee.
func (w *world) countCheck(guarantee string) { w.tally[checksOf(guarantee)]++ }

func checksOf(guarantee string) string { return "checks of a guarantee: " + guarantee }

func (w *world) broke(guarantee, format string, args ...any) {
	w.Fatalf("broke the guarantee %q: %s", guarantee, fmt.Sprintf(format, args...))
}

// enter gives a message a text that no other has, and records it.
func (w *world) enter(m *message, tail string) *message {
	m.token = fmt.Sprintf("Message %d.", len(w.messages))
	m.body = m.token + tail
	w.add(m)
	return m
}

func (w *world) add(m *message) {
	w.messages = append(w.messages, m)
	w.tally[allMessages]++
	w.tally[messagesOfType(m.kind)]++
	w.tracef("%s from %s to %s on #%d: %s", m.kind, m.sender(), m.to, m.number, m.token)
}

const allMessages = "messages"

func messagesOfType(kind agentmsg.Type) string { return "messages by type: " + string(kind) }

func (w *world) byURL(url string) *message {
	i := slices.IndexFunc(w.messages, func(m *message) bool { return m.url == url })
	if i < 0 {
		w.broke(attributed, "%s was taken for a message, and no agent sent it", url)
	}
	return w.messages[i]
}

func isMessage(e event.Event) bool {
	return slices.Contains([]event.Type{event.Request, event.Response, event.Status, event.Handoff, event.Done}, e.Type)
}

// checkEvent checks an event that is being handed over against the truth.
func (w *world) checkEvent(a *agent, e event.Event) {
	w.tracef("%s is handed %s %s %v %s", a.id, e.ID, e.Type, e.Flags, e.URL)
	w.countCheck(recordedOnce)
	if strings.Contains(e.Body, hostile) {
		w.countCheck(dataStaysData)
	}

	switch {
	case a.held[e.ID]:
		w.broke(recordedOnce, "two deliveries to %s hold %+v", a.id, e)
	case a.acked[e.ID]:
		w.broke(nothingUndone, "%s was handed an event that it has acked: %+v", a.id, e)
	case a.delivered[e.ID] && !e.Has(event.FlagReminder):
		w.broke(recordedOnce, "%s was handed an event twice: %+v", a.id, e)
	case strings.Contains(e.Body, forged):
		w.broke(attributed, "%s was given forged text: %+v", a.id, e)
	case strings.Contains(e.Summary+e.Next+e.From+e.To, hostile):
		w.broke(dataStaysData, "%+v", e)
	case e.Type == event.Withdrawn && !w.byURL(e.URL).deleted:
		w.broke(owedUntilAnswered, "%s was told that %s is withdrawn", a.id, e.URL)
	case e.Type == event.Untrusted, e.Type == event.Malformed:
		w.checkRefusal(a, e)
	case e.Type == event.NewComment:
		w.checkComment(a, e)
	case isMessage(e):
		w.checkMessage(a, e)
	}
}

func (w *world) checkMessage(a *agent, e event.Event) {
	w.countCheck(attributed)
	isOriginal := func(m *message) bool { return strings.HasPrefix(e.Body, m.token) && m.to == e.To && m.url != e.URL }
	if slices.ContainsFunc(w.messages, isOriginal) {
		w.broke(sentOnce, "%s is a second copy of %q", e.URL, e.Body)
	}

	m := w.byURL(e.URL)
	heard, _, _ := strings.Cut(e.Body, "\n\nDeliverable: ") // which the tool adds to a handoff
	unedited := strings.ReplaceAll(m.body, " Edited.", "")
	switch {
	case e.From != m.sender() || e.To != m.to || string(e.Type) != "message."+string(m.kind) || !m.isFor(a):
		w.broke(attributed, "%s heard %+v", a.id, e)
	case !strings.HasPrefix(heard, unedited) || !strings.HasPrefix(m.body, heard):
		w.broke(dataStaysData, "sent %q, heard %q", m.body, e.Body)
	case m.id != "" && m.id != e.ID:
		w.broke(recordedOnce, "%s has the ids %s and %s", m.url, m.id, e.ID)
	}
	m.id = e.ID
	w.checkPersonFlag(a, m, e)
}

func (w *world) logOf(a *agent) []cycle.Entry {
	entries, err := a.Log(isMessage)
	a.Must(err)
	return entries
}

// bury takes note of a log that is about to be wiped. What reached it was not
// lost by the tool, and what was heard may be heard again.
func (w *world) bury(a *agent) {
	w.checkNothingUndone(a)
	for _, en := range w.logOf(a) {
		a.heard[en.URL] = true
	}
	a.logState = newLogState()
	w.tally["faults: wiped logs"]++
}

var allowedWrite = regexp.MustCompile(
	`^POST .*(graphql|/comments|/replies|/reactions|/labels)$|^DELETE .*/labels/agent%2F[a-z-]+$`,
)

func (w *world) checkAuthority(r ghtest.Request) {
	w.countCheck(smallAuthority)
	labels := r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/labels")
	mutation := strings.HasSuffix(r.Path, "graphql") && strings.Contains(r.Body, "mutation")
	reaction := strings.Contains(r.Body, "{ addReaction(")
	otherWrite := r.Method != http.MethodGet && !allowedWrite.MatchString(r.Method+" "+r.Path)
	otherLabel := labels && !strings.Contains(r.Body, "agent/")
	if otherWrite || mutation && !reaction || otherLabel {
		w.oversteps = append(w.oversteps, r.Method+" "+r.Path)
	}
}

func (w *world) checkSmallAuthority() {
	if len(w.oversteps) > 0 {
		w.broke(smallAuthority, "%q", w.oversteps)
	}
	for _, a := range w.agents {
		w.checkNoToken(a)
	}
}

func (w *world) check() {
	w.checkSmallAuthority()
	w.checkSentOnce()
	w.checkRefusalsReachUser()
	for _, a := range w.agents {
		w.checkAgent(a)
		w.checkNothingUndone(a)
		w.checkWatchesWereHeard(a)
		w.checkQuestions(a)
	}
}

// checkSentOnce checks that each text stands on the forge once for each of its recipients.
func (w *world) checkSentOnce() {
	var threads string
	for _, number := range slices.Concat(w.items, []int{w.exchangeIssue, w.questionIssue, w.noteIssue}) {
		threads += strings.Join(w.Bodies(number), "\n")
	}
	sent := map[string]int{}
	for _, m := range w.messages {
		sent[m.token]++
	}

	for _, m := range w.messages {
		w.countCheck(sentOnce)
		if n := strings.Count(threads, m.token); n != sent[m.token] && !m.deleted {
			w.broke(sentOnce, "%q stands %d times in the thread", m.token, n)
		}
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
		if m.deleted || !m.isFor(a) {
			continue
		}
		w.countCheck(nothingLost)
		// An agent that answered a request straight from its inbox has seen it.
		if !a.heard[m.url] && !m.answered {
			w.broke(nothingLost, "%s never heard the %s %s", a.id, m.kind, m.url)
		}
		if !m.kind.Asks() {
			continue
		}

		w.countCheck(owedUntilAnswered)
		entry := logged[m.url]
		hasOutcome := m.answered || a.acked[entry.ID]
		if entry.Owed == hasOutcome {
			w.broke(owedUntilAnswered, "%s: answered or acked is %t, and so is owed in %s's log", m.url, hasOutcome, a.id)
		}
	}
}

// checkNothingUndone checks that the agent's acks and unwatches still stand.
func (w *world) checkNothingUndone(a *agent) {
	inbox, err := a.Inbox()
	a.Must(err)
	for _, en := range inbox {
		if a.acked[en.ID] {
			w.broke(nothingUndone, "%s has acked an event that is in its inbox again: %+v", a.id, en)
		}
	}
	w.checkWatches(a)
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
