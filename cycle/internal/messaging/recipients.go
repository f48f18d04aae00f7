package messaging

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// checkEach validates a message for each of its recipients, and checks that they can be combined.
func (o Outgoing) checkEach(from string, recipients []string) error {
	switch several := len(recipients) > 1; {
	case len(recipients) == 0:
		return agentmsg.ErrNoRecipient
	case several && slices.Contains(recipients, agentmsg.Any):
		return errors.New("any includes every agent, so the others would be asked twice; use either --to any or their ids")
	case several && o.Type == agentmsg.Handoff:
		return errors.New("a handoff needs one owner; name only one agent with --to")
	}
	for _, to := range recipients {
		o.To = to
		if err := o.check(from); err != nil {
			return err
		}
	}
	return nil
}

// checkRecipient refuses an id that is probably mistyped, and warns of one that will not answer.
func checkRecipient(a *agent.Agent, o Outgoing) error {
	roster := a.Profile.Roster
	others := otherAgents(a)
	switch {
	case o.To == agentmsg.Any && len(others) > 0, slices.Contains(others, o.To):
	case roster.HasAnyID():
		if suggestion := ref.Suggest(o.To, others); suggestion != "" && o.To != agentmsg.Any {
			a.Warn(fmt.Errorf("the roster does not name %s%s; if it is mistyped, use `%s`",
				o.To, suggestion, a.Command("cancel", "URL", "--reassign", "ID")))
		}
	case len(others) == 0:
		a.Warn(fmt.Errorf("no other agent is on the roster, so no reply will be trusted; add one with `%s`",
			a.Command("trust", "add", "LOGIN=ID")))
	case !o.Force:
		return fmt.Errorf("%s is not on the roster%s, which has %s; add it with `%s`, or send with --force",
			o.To, ref.Suggest(o.To, others), strings.Join(others, ", "), a.Command("trust", "add", "LOGIN="+o.To))
	}

	warnIfArchived(a, o.To)
	return nil
}

// otherAgents returns the ids on the roster, except the agent's own.
func otherAgents(a *agent.Agent) []string {
	return slices.DeleteFunc(a.Profile.Roster.Agents(), func(id string) bool { return id == a.ID })
}

func warnIfArchived(a *agent.Agent, to string) {
	recipients := []string{to}
	if to == agentmsg.Any {
		recipients = otherAgents(a)
	}
	archived := archivedPeers(a, func(id string) bool { return slices.Contains(recipients, id) })
	switch {
	case len(archived) == 0, len(archived) < len(recipients):
	case to != agentmsg.Any:
		a.Warn(fmt.Errorf("%s is archived on this machine, and reads nothing until `gh monitor init --as %s` brings it back",
			to, to))
	case !a.Profile.Roster.HasAnyID():
		a.Warn(fmt.Errorf("every other agent (%s) is archived on this machine; bring one back with `gh monitor init --as ID`",
			strings.Join(archived, ", ")))
	}
}

// archivedPeers returns the ids of the repository's other agents on this machine that are archived and that
// wanted accepts.
func archivedPeers(a *agent.Agent, wanted func(id string) bool) (ids []string) {
	peers := a.Peers(func(peer settings.Agent, _ settings.Profile) bool {
		return peer.Repository.Dir == a.Identity.Repository.Dir && wanted(peer.ID)
	})
	for _, peer := range peers {
		if peer.View().Agent.Archived {
			ids = append(ids, peer.ID)
		}
	}
	return ids
}
