package bus

import (
	"strings"
	"testing"

	"gh-monitor/cycle/forge"
)

func TestScreen(t *testing.T) {
	ask := request(1, lead, me)
	fromBot := ask.by("app[bot]").comment()
	fromBot.Bot = true

	for _, c := range []struct {
		name    string
		comment forge.Comment
		want    Verdict
		reason  string
	}{
		{"prose", plainComment(1, loginOf(lead), "Looks good."), Prose, ""},
		{"a paired login", ask.comment(), Trusted, ""},
		{"a paired login in capitals", ask.by("LEAD-Login").comment(), Trusted, ""},
		{"another agent's login", ask.by(loginOf(other)).comment(), Untrusted, "not trusted to post as that agent"},
		{"a stranger", ask.by("stranger").comment(), Untrusted, "the login is not on the roster"},
		{"a bot", fromBot, Untrusted, "the bot is not on the roster"},
		{"an unknown type", plainComment(1, loginOf(lead), malformedHeader), Malformed, "type"},
	} {
		parsed := self.Screen(c.comment)
		equal(t, c.name, parsed.Verdict, c.want)
		if !strings.Contains(parsed.Reason, c.reason) {
			t.Errorf("%s: the reason is %q, want %q", c.name, parsed.Reason, c.reason)
		}
	}
}

func TestScreenHashesTheTextButNotItsLineEndings(t *testing.T) {
	hash := func(body string) string { return self.Screen(plainComment(1, "anyone", body)).Hash }
	equal(t, "the hash with Windows line endings", hash("a\r\nb\r\n"), hash("a\nb"))
	equal(t, "another text has the same hash", hash("a\nc") == hash("a\nb"), false)
}

func TestVouch(t *testing.T) {
	ask := request(1, lead, me)
	editedBy := func(f fixture, editors ...string) forge.Authorship {
		return forge.Authorship{Body: f.comment().Body, Edited: true, Editors: editors}
	}
	type outcome struct {
		Verdict  Verdict
		Editor   string
		Unproven bool
	}
	for _, c := range []struct {
		name    string
		by      forge.Authorship
		speaker string
		want    outcome
	}{
		{"never edited", forge.Authorship{Body: ask.comment().Body}, "", outcome{Verdict: Trusted}},
		{"edited by its author", editedBy(ask, "Lead-Login"), "", outcome{Verdict: Trusted}},
		{"edited by nobody knows whom", editedBy(ask), "", outcome{Verdict: Trusted, Unproven: true}},
		{
			"edited by a stranger, then by its author", editedBy(ask, "stranger", loginOf(lead)), "",
			outcome{Verdict: Untrusted, Editor: "stranger"},
		},
		{
			"rewritten to speak as its editor", editedBy(request(1, other, me), loginOf(other)), lead,
			outcome{Verdict: Untrusted, Editor: loginOf(other)},
		},
		{
			"the newer text is the one judged", editedBy(request(1, other, me), loginOf(lead)), "",
			outcome{Verdict: Untrusted},
		},
	} {
		parsed := self.Vouch(ask.fresh(), c.by, c.speaker)
		equal(t, c.name, outcome{parsed.Verdict, parsed.Editor, parsed.Unproven}, c.want)
		equal(t, c.name+": still fresh", parsed.Fresh, true)
	}
}

func TestRelevant(t *testing.T) {
	toAll := request(1, lead, everyone)
	amongOthers := request(1, lead, other)
	for _, c := range []struct {
		name  string
		known []fixture
		read  []ParsedComment
		want  []int64
	}{
		{
			name: "to the agent, to all and from the agent, oldest first",
			read: []ParsedComment{request(3, me, lead).fresh(), request(2, lead, me).fresh(), toAll.fresh()},
			want: []int64{1, 2, 3},
		},
		{name: "traffic among others", read: []ParsedComment{amongOthers.fresh(), amongOthers.reply(2, other).fresh()}},
		{name: "prose", read: []ParsedComment{fresh(plainComment(1, loginOf(lead), "Looks good."))}},
		{
			name:  "another's reply to a known request",
			known: []fixture{toAll}, read: []ParsedComment{toAll.reply(2, other).fresh()}, want: []int64{2},
		},
		{
			name: "another's reply, read before its request",
			read: []ParsedComment{toAll.reply(2, other).fresh(), toAll.fresh()}, want: []int64{1, 2},
		},
		{
			name:  "a known message that is prose now",
			known: []fixture{toAll}, read: []ParsedComment{fresh(plainComment(1, loginOf(lead), "Never mind."))},
			want: []int64{1},
		},
		{
			name: "a stranger's header, only if it is new and for the agent",
			read: []ParsedComment{
				request(1, lead, me).by("stranger").fresh(),
				request(2, lead, me).by("stranger").context(),
				request(3, lead, other).by("stranger").fresh(),
			},
			want: []int64{1},
		},
		{name: "a malformed header", read: []ParsedComment{fresh(plainComment(1, "anyone", malformedHeader))}, want: []int64{1}},
	} {
		var kept []int64
		for _, parsed := range self.Relevant(threadOf(c.known...), c.read) {
			kept = append(kept, parsed.Comment.ID)
		}
		equal(t, c.name, kept, c.want)
	}
}
