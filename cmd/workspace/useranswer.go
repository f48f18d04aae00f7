package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle"
)

// UserAnswer is the human's answer to an entry of their inbox.
type UserAnswer struct {
	// Entry is the entry's id or its comment's URL.
	Entry string
	// Agent, if not empty, chooses among the agents that have the entry.
	Agent string
	Body  string
}

// userEntry is an entry of the user's inbox, with the agent whose log has it.
type userEntry struct {
	cycle.Entry
	engine *cycle.Engine
}

// AnswerUserEntry passes the user's answer to the agent that it is for, and clears the entry. It returns the
// ids of the note and of that agent.
func (w *Workspace) AnswerUserEntry(
	ctx context.Context, engines []*cycle.Engine, answer UserAnswer,
) (note, agent string, err error) {
	named := w.userEntriesNamed(engines, answer.Entry)
	chosen, err := chooseUserEntry(named, answer)
	if err != nil {
		return "", "", err
	}
	e := chosen.engine
	// Such an agent is archived as soon as its poll lock is free.
	if e.Agent.Derived() && isMissing(e.Agent.Worktree) {
		return "", "", fmt.Errorf("nobody would read the answer, so the entry stays: the worktree of %s is gone; "+
			"deal with it yourself, and clear the entry with `%s`",
			e.Agent.ID, e.Command(e.Agent, "ack", chosen.ID, "--user"))
	}

	note, err = e.AnswerAsUser(ctx, chosen.ID, answer.Body)
	if err != nil {
		return "", "", err
	}

	// The user's inbox shows one entry for what several agents have seen. Clear the other agents' copies too,
	// or one would take its place.
	for _, other := range named {
		if other.engine == e || other.ID != chosen.ID || other.Outcome != "" {
			continue
		}
		if _, err := other.engine.AckUser(ctx, []string{other.ID}); err != nil {
			w.Machine.Warn(fmt.Errorf("%s has the answer, but %s still lists the entry: %w",
				e.Agent.ID, other.Agent, err))
		}
	}
	return note, e.Agent.ID, nil
}

// userEntriesNamed lists, from every agent, the entries that an id or a comment's URL names.
func (w *Workspace) userEntriesNamed(engines []*cycle.Engine, name string) (named []userEntry) {
	for _, e := range engines {
		entries, err := e.UserInbox()
		if err != nil {
			w.Machine.Warn(err)
		}
		for _, entry := range entries {
			if Names(name, entry.Event) {
				named = append(named, userEntry{Entry: entry, engine: e})
			}
		}
	}
	return named
}

// chooseUserEntry returns the one entry that an answer can be meant for.
func chooseUserEntry(named []userEntry, answer UserAnswer) (userEntry, error) {
	var choices []userEntry
	for _, entry := range named {
		wanted := answer.Agent == "" || strings.EqualFold(answer.Agent, entry.Agent)
		seen := slices.ContainsFunc(choices, func(other userEntry) bool { return other.ID == entry.ID })
		if wanted && (!seen || entry.Outcome != "") { // as UserInbox lists them
			choices = append(choices, entry)
		}
	}

	switch {
	case len(choices) == 1:
		return choices[0], nil
	case len(choices) > 1:
		return userEntry{}, fmt.Errorf("%q names %d entries; answer one with %s",
			answer.Entry, len(choices), replyCommands(choices))
	case len(named) > 0:
		return userEntry{}, fmt.Errorf("that entry is not %s's; answer it with %s", answer.Agent, replyCommands(named))
	}
	return userEntry{}, fmt.Errorf("the user's inbox has no event %q; `gh monitor inbox --user` lists what it has",
		answer.Entry)
}

func replyCommands(entries []userEntry) string {
	commands := make([]string, len(entries))
	for i, entry := range entries {
		commands[i] = "`" + entry.engine.Command(entry.engine.Agent, "reply", entry.ID, "--user") + "`"
	}
	return strings.Join(commands, " or ")
}
