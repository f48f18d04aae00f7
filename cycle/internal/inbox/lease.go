package inbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/internal/store"
)

// A lease is a lock file in the agent's directory, which the system unlocks when
// its holder dies. The log names the lease that holds each leased event.
const (
	leasePrefix = "lease-"
	// unnamedLease holds the leased events for which the log names none.
	unnamedLease = "wake"
	lockSuffix   = ".lock"
)

// errOutdated means that another process changed an entry between its selection and its lease.
var errOutdated = errors.New("the entries have changed")

// HeldLeases lists the leases that living processes hold in an agent's directory.
func HeldLeases(dir string) (held []string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		name, isLock := strings.CutSuffix(file.Name(), lockSuffix)
		isLease := isLock && (strings.HasPrefix(name, leasePrefix) || name == unnamedLease)
		if isLease && disk.Held(filepath.Join(dir, file.Name())) {
			held = append(held, name)
		}
	}
	return held
}

// lease is this process's hold on the events that it is delivering.
type lease struct {
	name     string
	audience event.Audience
	release  func()
}

// acquireLease locks the first lease file that is free. Reusing the files keeps
// their number at that of the deliveries that ever ran at once.
func acquireLease(dir string, audience event.Audience) (lease, error) {
	for n := 1; ; n++ {
		name := fmt.Sprint(leasePrefix, n)
		release, err := disk.TryLock(filepath.Join(dir, name+lockSuffix))
		if release != nil || err != nil {
			return lease{name: name, audience: audience, release: release}, err
		}
	}
}

// queue returns the entry's place in an audience's queue.
func (en *Entry) queue(audience event.Audience) *delivery {
	if audience == event.User {
		return &en.toUser
	}
	return &en.toAgent
}

// take leases those of the entries that are waiting.
func (l lease) take(tx *store.Tx, entries []Entry) {
	// An earlier holder of these entries or of this lease file may have died after passing them on.
	SealLeased(tx, func(en Entry) bool {
		isSelected := slices.ContainsFunc(entries, func(selected Entry) bool {
			return selected.Event.ID == en.Event.ID
		})
		return isSelected || en.toAgent.lease == l.name
	})
	l.returnAll(tx)

	for _, selected := range entries {
		edit(tx, selected.Event.ID, func(en *Entry) {
			if queue := en.queue(l.audience); queue.waiting() {
				*queue = delivery{state: leased, lease: l.name}
			}
		})
	}
}

// commit marks entries delivered, and makes the rest of the lease due again.
// What happened to an entry while it was leased, such as an ack, stands.
func (l lease) commit(tx *store.Tx, taken []Entry, unattended bool) {
	for _, takenEntry := range taken {
		edit(tx, takenEntry.Event.ID, func(en *Entry) {
			queue := en.queue(l.audience)
			stillLeased := queue.lease == l.name
			if stillLeased {
				*queue = delivery{state: delivered}
			}
			if stillLeased && l.audience == event.Agent {
				en.recordUnattended(unattended)
			}
			if l.audience == event.Agent && !queue.waiting() {
				en.DeliveredAt = tx.Now
				en.setFlag(event.FlagReminder, false)
				en.setFlag(event.FlagReopened, false)
			}
		})
	}

	l.returnAll(tx)
}

// returnAll makes everything that the log has under this lease due again.
func (l lease) returnAll(tx *store.Tx) {
	var held []string
	for id, state := range tx.EventStates.Unordered() {
		if state.Lease == l.name || state.UserLease == l.name {
			held = append(held, id)
		}
	}
	for _, id := range held {
		edit(tx, id, func(en *Entry) {
			for _, queue := range []*delivery{&en.toAgent, &en.toUser} {
				if queue.lease == l.name {
					*queue = delivery{state: due}
				}
			}
		})
	}
}
