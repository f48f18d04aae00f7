// Package settings reads and writes the user's configuration: the settings, each repository's roster
// of trusted logins, and the repositories and agents that have been set up on this machine.
//
// They are YAML files below the directory of a Store. For a setting, the narrowest file wins:
//
//	config.yml                      global
//	HOST/OWNER/REPO/config.yml      one repository
//	HOST/OWNER/REPO/agents/ID.yml   one agent
package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/ref"
)

// Settings is the value of every setting for one agent. Table has each one's name, default and meaning.
type Settings struct {
	// Which comments are read, and when.
	Items    string
	Labels   []string
	Until    string
	Interval time.Duration
	Overlap  time.Duration
	Since    time.Duration

	// Messages.
	ClaimWait   time.Duration // negative if it is not set
	Overdue     time.Duration
	RemindAfter time.Duration
	MaxMessages int
	Byline      bool

	// Watches.
	Settle            time.Duration
	StuckAfter        time.Duration
	MaxWatches        int
	MaxMachineWatches int
	MaxSubscriptions  int

	// Subscriptions.
	NotifyCIFailure bool
	NotifyCISuccess bool
	NotifyCIFailing bool
	NotifyComments  bool
	NotifyReviews   bool
	NotifyConflict  bool
	NotifyBlocked   bool
	NotifyPushed    bool
	NotifyMerged    bool
	NotifyClosed    bool
	QuietAuthors    []string
	EndOnMerge      bool
	EndOnClose      bool
	AutoSubscribe   bool

	// Feedback and delivery.
	Feedback      bool
	EventDelivery string
	WakeCommand   string
	NotifyCommand string
	MaxWakes      int
}

// Setting describes one setting.
type Setting struct {
	Name    string
	Default string
	Help    string
	// field returns the setting's field in a Settings, as a value that can be parsed and printed.
	field func(*Settings) value
}

// Defaults returns the settings that apply when no file says otherwise.
func Defaults() Settings {
	var s Settings
	for _, setting := range Table {
		err := setting.field(&s).set(setting.Default)
		if err != nil {
			panic(err) // the table is constant, and a test reads it
		}
	}
	return s
}

// Find looks a setting up by its name, as a person might type it.
func Find(name string) (Setting, error) {
	key := normalizeKey(name)
	if i := slices.IndexFunc(Table, func(s Setting) bool { return s.Name == key }); i >= 0 {
		return Table[i], nil
	}

	switch key {
	case rosterKey:
		return Setting{}, errors.New("the roster is not a setting; change it with `gh monitor trust`")
	case peopleKey:
		return Setting{}, errors.New("people are not a setting; opt one in with `gh monitor trust add LOGIN --person`")
	}

	names := []string{rosterKey, peopleKey}
	for _, s := range Table {
		names = append(names, s.Name)
	}
	return Setting{}, fmt.Errorf("unknown setting %q%s; `gh monitor config --help` lists them",
		name, ref.Suggest(key, names))
}

// normalizeKey returns the name in Table for any accepted spelling: in any case,
// with hyphens for underscores, or with the prefix "pr_monitor.".
func normalizeKey(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	name = strings.ReplaceAll(name, "-", "_")
	return strings.TrimPrefix(name, "pr_monitor.")
}

// Set parses text into the setting's field.
func (s Setting) Set(in *Settings, text string) error {
	if err := s.field(in).set(strings.TrimSpace(text)); err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	return nil
}

// Get returns the setting's value as text that Set accepts.
func (s Setting) Get(in Settings) string { return s.field(&in).String() }
