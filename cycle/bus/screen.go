package bus

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// Verdict says whether a comment is a message, and whether it is trusted.
type Verdict int

// The verdicts.
const (
	Prose     Verdict = iota // it has no header
	Malformed                // its header cannot be read
	Untrusted                // its author, or someone who edited it, may not post as the sender that it names
	Trusted                  // it is a message
)

// ParsedComment is a comment from the forge, with its parsed message and what is known about it.
type ParsedComment struct {
	Comment forge.Comment
	Message agentmsg.Message
	Verdict Verdict
	// Hash is a digest of the comment's text, by which edits are noticed.
	Hash string
	// Reason says why it is Malformed or Untrusted, in the tool's own words.
	Reason string
	// Editor is the login whose edit made it Untrusted, if any.
	Editor string
	// Unproven is set if it was edited and the forge does not say by whom.
	Unproven bool
	// ByPerson is set if an opted-in person wrote it. It stays Prose until readPeople finds it to be a message.
	ByPerson bool
	// ToSeveral is set on a person's message that is meant for other agents too.
	ToSeveral bool
	// Fresh is set if it may become an event. Other comments are read only as context.
	Fresh bool
	// Marked is set if it has a 👀 from the agent's login.
	Marked bool
	// Past is the event that it became before, if the log has one.
	Past *ArchivedEvent
}

// ArchivedEvent is what routing needs to know of an event that has left the live log.
type ArchivedEvent struct {
	Body    string
	Settled bool
}

// Screen parses a comment and checks its author against the roster.
func (s Self) Screen(c forge.Comment) ParsedComment {
	m, err := agentmsg.Parse(c.Body)
	parsed := ParsedComment{Comment: c, Message: m, Hash: forge.Digest(agentmsg.Tidy(c.Body))}

	switch {
	case c.Kind == forge.Description && (err != nil || m.From != ""):
		// A header in an item's description is ignored: only comments carry messages from agents.
		parsed.Message = agentmsg.Message{Body: m.Body}
	case err != nil:
		parsed.Verdict = Malformed
		parsed.Reason = err.Error()
	case m.From == "":
		// Prose that this tool posted is never a person's, even on a login that they share.
		parsed.ByPerson = s.People.Has(c.Author) && parsed.isManualProse()
	case s.Roster.Pairs(c.Author, m.From):
		parsed.Verdict = Trusted
	default:
		parsed.Verdict = Untrusted
		parsed.Reason = s.whyUntrusted(c)
	}
	return parsed
}

// whyUntrusted returns the reason why a comment's author may not post as the sender that it names.
func (s Self) whyUntrusted(c forge.Comment) string {
	switch {
	case s.Roster.Has(c.Author):
		return "that login is not trusted to post as that agent"
	case c.Bot:
		return "the bot is not on the roster"
	}
	return "the login is not on the roster"
}

// Vouch checks a comment's edit history. It returns the comment as Untrusted if it was edited by anyone
// but its author or a login that may post as its sender. sender is the id that the comment had
// when it was first read, or "" if it is new.
func (s Self) Vouch(parsed ParsedComment, history forge.Authorship, sender string) ParsedComment {
	// The history is that of the text that came with it, which may be newer than the one that was listed.
	if parsed.Comment.Body != history.Body {
		parsed = s.rescreen(parsed, history.Body)
	}
	sender = cmp.Or(sender, parsed.Message.From)
	parsed.Comment.Edited = history.Edited
	parsed.Unproven = history.Edited && len(history.Editors) == 0

	for _, editor := range history.Editors {
		if forge.SameLogin(editor, parsed.Comment.Author) || s.Roster.Pairs(editor, sender) {
			continue
		}

		parsed.Verdict = Untrusted
		parsed.Editor = editor
		parsed.Reason = "edited by " + Login(editor) + ", who is not trusted to post as that agent"
		if agentmsg.IsPerson(sender) {
			parsed.Reason = "edited by " + Login(editor) + ", who is not its author"
		}
	}
	return parsed
}

// rescreen screens a comment again with another text.
func (s Self) rescreen(old ParsedComment, body string) ParsedComment {
	c := old.Comment
	c.Body = body
	parsed := s.Screen(c)
	parsed.Fresh = old.Fresh

	// A person's comment got its routing from the thread, and an edit does not change that.
	if old.ByPerson && parsed.ByPerson {
		parsed.Verdict = old.Verdict
		parsed.Message.Header = old.Message.Header
		parsed.ToSeveral = old.ToSeveral
	}
	return parsed
}

// maxLogin bounds, in characters, a login in a summary.
const maxLogin = 64

var unsafeInLogin = regexp.MustCompile(`[^A-Za-z0-9._\[\]-]`)

// Login returns a login in a form that is safe to put in a summary: shortened, and with _ for each unusual character.
func Login(login string) string {
	return event.Clip(unsafeInLogin.ReplaceAllString(login, "_"), maxLogin)
}

// Note returns the Message to store for a trusted comment. now is the local time at which it was read.
func (parsed ParsedComment) Note(now time.Time) Message {
	c, m := parsed.Comment, parsed.Message
	return Message{
		Ref:        c.Ref,
		From:       m.From,
		To:         m.To,
		Type:       m.Type,
		Re:         forge.CommentKey(m.Re),
		Role:       m.Role,
		Exclusive:  m.Exclusive && m.To == agentmsg.Any,
		Blocked:    m.Blocked,
		Abandoned:  m.Abandoned,
		Subscribed: m.Subscribed,
		ETA:        m.ETA,
		SendKey:    m.Key,
		Hash:       parsed.Hash,
		Posted:     c.Published(),
		Updated:    c.UpdatedAt,
		Noted:      now,
	}
}

// asMessage is Note for a message that will not be stored, and so needs no local time.
func (parsed ParsedComment) asMessage() Message { return parsed.Note(time.Time{}) }

// Relevant returns the comments that concern the agent, oldest first. Messages between
// other agents are dropped, so that they cost no further request and are not stored.
func (s Self) Relevant(known Thread, comments []ParsedComment) []ParsedComment {
	// involved holds the keys of the messages in the agent's conversations.
	involved := map[string]bool{}
	for _, m := range known.Messages {
		involved[m.Key()] = true
	}

	var kept []ParsedComment
	for _, parsed := range sortByPosted(comments) {
		key := parsed.Comment.Key()
		m := parsed.Message
		toAgent := m.To == s.ID || m.To == agentmsg.Any
		repliesToInvolved := involved[forge.CommentKey(m.Re)] && !m.Type.Asks()

		if parsed.Verdict == Trusted && (toAgent || m.From == s.ID || repliesToInvolved) {
			involved[key] = true
		}
		untrusted := parsed.Verdict == Untrusted && toAgent
		malformed := parsed.Verdict == Malformed && (toAgent || m.To == "")
		if involved[key] || (parsed.Fresh && (untrusted || malformed)) {
			kept = append(kept, parsed)
		}
	}
	return kept
}

// sortByPosted returns the comments in the order in which they were published.
func sortByPosted(comments []ParsedComment) []ParsedComment {
	return slices.SortedStableFunc(slices.Values(comments), func(a, b ParsedComment) int {
		return comparePosted(a.asMessage(), b.asMessage())
	})
}
