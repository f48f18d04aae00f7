package messaging

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// resolveAgents removes the @ from the recipients that mean an agent, and drops duplicates. @X means the
// person X if X is opted in. Otherwise it means the agent X if the roster names it or anyAgent is set. Any
// other recipient keeps its @, and checkAddressee refuses it.
func resolveAgents(a *agent.Agent, recipients []string, anyAgent bool) []string {
	agents := append(a.Profile.Roster.Agents(), a.ID, agentmsg.Any)
	return renameEach(recipients, func(to string) string {
		name := strings.ToLower(agentmsg.PersonLogin(to))
		switch {
		case !agentmsg.IsPerson(to):
			return to
		case a.Profile.People.Has(name):
			return agentmsg.PersonID(name)
		case slices.Contains(agents, name), anyAgent && to != settings.Me:
			return name
		}
		return agentmsg.PersonID(name)
	})
}

// resolveMe replaces @me with the agent's own login, and drops duplicates.
func (m *Messenger) resolveMe(recipients []string) []string {
	return renameEach(recipients, func(to string) string {
		if to == settings.Me {
			return agentmsg.PersonID(m.self.Login)
		}
		return to
	})
}

// renameEach returns the new names in order, without repeats.
func renameEach(names []string, rename func(string) string) (renamed []string) {
	for _, name := range names {
		newName := rename(name)
		if !slices.Contains(renamed, newName) {
			renamed = append(renamed, newName)
		}
	}
	return renamed
}

// checkAddressee returns an error if the message cannot be sent to its recipient, who is an agent or a
// person.
func (m *Messenger) checkAddressee(ctx context.Context, o Outgoing) error {
	a := m.agent
	switch {
	case agentmsg.IsPerson(o.To):
		return m.checkPersonRecipient(ctx, o)
	case a.Profile.People.Has(o.To) && !slices.Contains(otherAgents(a), o.To) && !o.Force:
		return fmt.Errorf("%s is a person, and no agent on the roster; write --to @%s, or send to an agent of that id with --force",
			o.To, o.To)
	}
	return checkRecipient(a, o)
}

// checkPersonRecipient refuses a person who does not exist or is not opted in, and warns of one whom the
// forge will not notify.
func (m *Messenger) checkPersonRecipient(ctx context.Context, o Outgoing) error {
	a, login := m.agent, agentmsg.PersonLogin(o.To)
	optedIn := a.Profile.People.Has(login)
	suggestion := ref.Suggest(login, slices.Concat(a.Profile.People, otherAgents(a)))

	// Only "not found" refuses the message. If the lookup fails, the user's opt-in is evidence enough.
	lookupErr := CheckPerson(ctx, m.fetcher.client, a.Repo().Host, login)
	unknown := forge.Is(lookupErr, forge.NotFound)
	switch {
	case unknown && optedIn:
		return fmt.Errorf("%s is opted in, but %s knows no person with that login, so nothing was posted; the user can remove it with `%s`",
			login, a.Repo().Host, a.Command("trust", "remove", login, "--person"))
	case unknown:
		return fmt.Errorf("%s knows no person with the login %s%s, so nothing was posted; check the spelling, or for an agent drop the @",
			a.Repo().Host, login, suggestion)
	case !optedIn:
		return fmt.Errorf("%s is not opted in as a person%s, so their answer would not be read and nothing was posted; "+
			"the user can opt them in with `%s`, or for an agent drop the @",
			login, suggestion, a.Command("trust", "add", login, "--person"))
	}

	if strings.EqualFold(login, m.self.Login) && o.Type.Asks() {
		a.Warn(fmt.Errorf("%s is this agent's own login, and a forge notifies nobody of their own mention; "+
			"they will see the question in `%s`, or through notify_command", login, a.Command("inbox", "--user")))
	}
	return nil
}

// CheckPerson asks a forge whether a login is a person's. If it says no, the error is of class NotFound.
// An adapter that cannot look up logins passes every one.
func CheckPerson(ctx context.Context, client *forge.Client, host, login string) error {
	finder, ok := client.Account.(forge.UserFinder)
	if !ok {
		return nil
	}

	user, err := finder.FindUser(ctx, login)
	switch {
	case forge.Is(err, forge.NotFound):
		return forge.Errorf(forge.NotFound, "check the spelling", "%s has no account with the login %s", host, login)
	case err != nil:
		return err
	case !strings.EqualFold(user.Login, login):
		return forge.Errorf(forge.NotFound, "use the new login", "%s has been renamed to %s", login, bus.Login(user.Login))
	case !user.Person:
		return forge.Errorf(forge.NotFound, "name a person by their own login", "%s is an organization or a bot", login)
	}
	return nil
}
