package store

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/journal"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/watch"
)

// View is the tables of a log, for reading.
type View struct {
	Agent Agent

	// Package inbox writes these.
	Events      Rows[event.Event] // by id
	EventStates Rows[EventState]  // by event id

	// Package messaging writes these, and only under the agent's poll lock. To the
	// holder of that lock, a view of them is therefore always current. There are two exceptions:
	// messaging.RecordReceipts deletes messages that were never a person's, and
	// messaging.AnswerLocally marks a question that the user has answered.
	Cursors          Rows[forge.Cursor]    // by feed
	Seen             Rows[SeenComment]     // by comment key
	Items            Rows[Item]            // by ItemKey
	Rescans          Rows[Rescan]          // by ItemKey
	UntrustedAuthors Rows[UntrustedAuthor] // by number and login
	Messages         Rows[bus.Message]     // by comment key
	Labels           Rows[LabelState]      // by ItemKey
	Effects          Rows[Effect]          // by what they do
	Outbox           Rows[UnconfirmedPost] // by a digest of the post
	RecentPosts      Rows[[]time.Time]     // by item and peer

	// Package watching writes these.
	Watches  Rows[watch.Watch]   // by id
	Trackers Rows[watch.Tracker] // by SubjectKey
	Links    Rows[watch.Link]    // by SubjectKey, and one for the checkout's branch

	journal *journal.Journal
	// savedAgent is Agent as the log has it.
	savedAgent Agent
	// retired are the events that were removed since the last compaction.
	retired []StoredEvent
	// rowsInLog counts the rows in the file, live or not.
	rowsInLog int
	// messagesByItem indexes the keys of Messages. It may hold deleted ones.
	messagesByItem map[int]map[string]bool
}

// tables lists the tables under the names that they have in the file.
func (v *View) tables() map[string]encodable {
	return map[string]encodable{
		"events":   &v.Events,
		"marks":    &v.EventStates,
		"cursors":  &v.Cursors,
		"seen":     &v.Seen,
		"items":    &v.Items,
		"rescans":  &v.Rescans,
		"suspects": &v.UntrustedAuthors,
		"messages": &v.Messages,
		"stakes":   &v.Labels,
		"effects":  &v.Effects,
		"outbox":   &v.Outbox,
		"recent":   &v.RecentPosts,
		"watches":  &v.Watches,
		"trackers": &v.Trackers,
		"links":    &v.Links,
	}
}

// Tx is the tables of a log while it is locked, for reading and writing.
type Tx struct {
	*View
	// Now is the local time at which the transaction began.
	Now time.Time

	Events           Table[event.Event]
	EventStates      Table[EventState]
	Cursors          Table[forge.Cursor]
	Seen             Table[SeenComment]
	Items            Table[Item]
	Rescans          Table[Rescan]
	UntrustedAuthors Table[UntrustedAuthor]
	Labels           Table[LabelState]
	Effects          Table[Effect]
	Outbox           Table[UnconfirmedPost]
	RecentPosts      Table[[]time.Time]
	Watches          Table[watch.Watch]
	Trackers         Table[watch.Tracker]
	Links            Table[watch.Link]
}

func newTx(v *View, now time.Time) *Tx {
	return &Tx{
		View:             v,
		Now:              now.UTC(),
		Events:           writable(&v.Events),
		EventStates:      writable(&v.EventStates),
		Cursors:          writable(&v.Cursors),
		Seen:             writable(&v.Seen),
		Items:            writable(&v.Items),
		Rescans:          writable(&v.Rescans),
		UntrustedAuthors: writable(&v.UntrustedAuthors),
		Labels:           writable(&v.Labels),
		Effects:          writable(&v.Effects),
		Outbox:           writable(&v.Outbox),
		RecentPosts:      writable(&v.RecentPosts),
		Watches:          writable(&v.Watches),
		Trackers:         writable(&v.Trackers),
		Links:            writable(&v.Links),
	}
}

func writable[V any](rows *Rows[V]) Table[V] { return Table[V]{rows} }

// ItemKey is the key of an issue or pull request of the agent's repository.
func ItemKey(number int) string { return strconv.Itoa(number) }

// ItemNumber is the inverse of ItemKey.
func ItemNumber(key string) int {
	number, _ := strconv.Atoi(key) // ItemKey wrote it
	return number
}

// SubjectKey is the key of a pull request or run in any repository.
func SubjectKey(subject ref.Ref) string { return strings.ToLower(subject.String()) }

// EventSubjectKey is the SubjectKey of the pull request that an event is about.
func EventSubjectKey(e event.Event) string { return strings.ToLower(e.Repo) + "#" + ItemKey(e.Number) }

// PullWatches returns the watches on each pull request, by SubjectKey.
func (v *View) PullWatches() map[string][]watch.Watch {
	byPull := map[string][]watch.Watch{}
	for _, w := range v.Watches.All() {
		if w.Number > 0 {
			key := SubjectKey(w.Subject())
			byPull[key] = append(byPull[key], w)
		}
	}
	return byPull
}

// Thread returns the stored messages of an item. Only those that concern the agent are stored.
func (v *View) Thread(number int) bus.Thread {
	var messages []bus.Message
	for key := range v.messageIndex()[number] {
		if m, ok := v.Messages.Get(key); ok {
			messages = append(messages, m)
		}
	}
	return bus.NewThread(messages...)
}

// ThreadNumbers returns the items that have stored messages, in order.
func (v *View) ThreadNumbers() []int { return slices.Sorted(maps.Keys(v.messageIndex())) }

// PutMessage stores a message.
func (tx *Tx) PutMessage(m bus.Message) {
	writable(&tx.Messages).Put(m.Key(), m)
	tx.indexMessage(m)
}

// DeleteMessage deletes a stored message.
func (tx *Tx) DeleteMessage(m bus.Message) { writable(&tx.Messages).Delete(m.Key()) }

func (v *View) messageIndex() map[int]map[string]bool {
	if v.messagesByItem == nil {
		v.messagesByItem = map[int]map[string]bool{}
		for m := range v.Messages.Values() {
			v.indexMessage(m)
		}
	}
	return v.messagesByItem
}

func (v *View) indexMessage(m bus.Message) {
	index := v.messageIndex()
	if index[m.Number] == nil {
		index[m.Number] = map[string]bool{}
	}
	index[m.Number][m.Key()] = true
}
